import type { Scaffold } from "../../agents/agent.ts";
import { didYouMean } from "../../common/suggest.ts";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import { CONTROLS } from "../../domain/run.ts";
import { isModelName } from "../../models/parse-model.ts";
import { PROVIDERS } from "../../models/providers.ts";
import type { AgentSettings } from "../../settings/settings.ts";

/** One cell of the matrix that an `--agent` stands for. */
export interface AgentVariant {
  label: string;
  scaffold: Scaffold;
  argument: string;
  /** Undefined where none is named. */
  model: string | undefined;
  /** It got its model from `--model`. */
  isFilledIn: boolean;
  own: AgentSettings | undefined;
}

/** Reads `SCAFFOLD[:ARGUMENT]`, a model, or `NAME[:MODEL]` from the settings. `models` go to an agent that has none. */
export function expandAgent({ settings, parts }: Context, agent: string, models: string[]): AgentVariant[] {
  const isNamed = (name: string) => Object.hasOwn(settings.agents, name);
  const scaffoldOf = (name: string) => parts.scaffolds.find((one) => one.name === name || one.aliases?.includes(name));
  let [, name = "", rest = ""] = isNamed(agent) ? ["", agent] : (/^([^:]*)(?::(.*))?$/s.exec(agent) ?? []);
  if (!isNamed(name) && !scaffoldOf(name) && isModelName(agent, { named: settings.models })) {
    name = "model";
    rest = agent;
  }
  const own = isNamed(name) ? settings.agents[name] : undefined;
  const names = !own ? [name] : own.command ? ["cmd"] : own.scaffold.length > 0 ? own.scaffold : ["model"];

  return names.flatMap((wanted) => {
    const scaffold = scaffoldOf(wanted);
    if (!scaffold) {
      const scaffolds = parts.scaffolds.map((one) => (one.name === "cmd" ? "'cmd:SHELL LINE'" : one.name));
      const choices = [
        ...(own ? [] : [...CONTROLS, ...Object.keys(settings.agents), "PROVIDER/ID"]),
        ...scaffolds,
      ].join(", ");
      const names = [...CONTROLS, ...Object.keys(settings.agents), ...parts.scaffolds.map((one) => one.name)];
      const [provider = "", id] = wanted.split("/");
      const guess =
        id === undefined
          ? didYouMean(wanted, names)
          : didYouMean(
              provider,
              PROVIDERS.map(({ name }) => name),
            );
      const next = `${guess}Choose one of: ${choices}. Named agents come from repotrial.yaml in this folder, or from --settings.`;
      throw new UserError(
        "unknown-agent",
        own ? `"${name}" has the unknown scaffold "${wanted}".` : `There is no agent "${agent}".`,
        next,
      );
    }
    const isRestModel = own !== undefined || scaffold.models !== undefined;
    const written = isRestModel && rest ? [rest] : (own?.model ?? []);
    const isFilledIn = written.length === 0 && models.length > 0;
    const chosen = isFilledIn ? models : written;
    return (chosen.length > 0 ? chosen : [undefined]).map((model) => {
      const varied = [names.length > 1 && wanted, (isFilledIn || chosen.length > 1) && model].filter(Boolean).join(":");
      const label = !varied ? agent : isRestModel && names.length === 1 ? `${name}:${varied}` : `${agent} (${varied})`;
      return { label, scaffold, argument: own?.command ?? (isRestModel ? "" : rest), model, isFilledIn, own };
    });
  });
}
