import type { Scaffold } from "../../agents/agent.ts";
import { didYouMean } from "../../common/suggest.ts";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import { CONTROLS } from "../../domain/run.ts";
import { isModelName } from "../../models/parse-model.ts";
import { PROVIDERS } from "../../models/providers.ts";
import type { AgentSettings } from "../../settings/settings.ts";

/** One scaffold with one model. An `--agent` stands for every combination of its scaffolds and its models. */
export interface AgentVariant {
  label: string;
  scaffold: Scaffold;
  argument: string;
  /** Undefined where none is named. */
  model: string | undefined;
  /** It got its model from `--model`. */
  usesModelFlag: boolean;
  /** Set for an agent that the settings define. */
  settings: AgentSettings | undefined;
}

/** Reads `SCAFFOLD[:ARGUMENT]`, a model, or `NAME[:MODEL]` from the settings. `models` go to an agent that has none. */
export function expandAgent(context: Context, agent: string, models: string[]): AgentVariant[] {
  const { name, rest } = splitAgent(context, agent);
  const settings = settingsOf(context, name);
  const scaffoldNames = settings ? scaffoldNamesIn(settings) : [name];
  const hasSeveralScaffolds = scaffoldNames.length > 1;

  return scaffoldNames.flatMap((scaffoldName) => {
    const scaffold = findScaffold(context, scaffoldName);
    if (!scaffold) {
      const message = settings
        ? `"${name}" has the unknown scaffold "${scaffoldName}".`
        : `There is no agent "${agent}".`;
      throw new UserError("unknown-agent", message, adviceFor(context, scaffoldName, settings !== undefined));
    }
    const isRestModel = settings !== undefined || scaffold.models !== undefined;
    const argument = settings?.command ?? (isRestModel ? "" : rest);
    const ownModels = isRestModel && rest ? [rest] : (settings?.model ?? []);
    const usesModelFlag = ownModels.length === 0 && models.length > 0;
    const chosenModels = usesModelFlag ? models : ownModels;

    // A label adds only what the user's text does not say.
    const labelOf = (model: string | undefined) => {
      const added: string[] = [];
      if (hasSeveralScaffolds) added.push(scaffoldName);
      if (model && (usesModelFlag || chosenModels.length > 1)) added.push(model);
      if (added.length === 0) return agent;
      return isRestModel && !hasSeveralScaffolds ? `${name}:${model}` : `${agent} (${added.join(":")})`;
    };
    const variantOf = (model?: string) => ({
      label: labelOf(model),
      scaffold,
      argument,
      model,
      usesModelFlag,
      settings,
    });
    return chosenModels.length > 0 ? chosenModels.map(variantOf) : [variantOf()];
  });
}

/** Splits at the first colon. A model by itself stands for the scaffold `model`. */
function splitAgent(context: Context, agent: string): { name: string; rest: string } {
  if (settingsOf(context, agent)) return { name: agent, rest: "" };
  const [name = "", ...afterColon] = agent.split(":");
  const isKnown = settingsOf(context, name) !== undefined || findScaffold(context, name) !== undefined;
  if (!isKnown && isModelName(agent, { named: context.settings.models })) return { name: "model", rest: agent };
  return { name, rest: afterColon.join(":") };
}

function settingsOf({ settings }: Context, name: string): AgentSettings | undefined {
  return Object.hasOwn(settings.agents, name) ? settings.agents[name] : undefined;
}

function findScaffold({ parts }: Context, name: string): Scaffold | undefined {
  return parts.scaffolds.find((scaffold) => scaffold.name === name || scaffold.aliases?.includes(name));
}

function scaffoldNamesIn(settings: AgentSettings): string[] {
  if (settings.command) return ["cmd"];
  return settings.scaffold.length > 0 ? settings.scaffold : ["model"];
}

/** What to write in place of an unknown name. In the settings, only a scaffold will do. */
function adviceFor({ settings, parts }: Context, unknown: string, isInSettings: boolean): string {
  const agents = [...CONTROLS, ...Object.keys(settings.agents)];
  const scaffolds = parts.scaffolds.map(({ name }) => name);
  const providers = PROVIDERS.map(({ name }) => name);
  const [provider = "", id] = unknown.split("/");
  const guess = id === undefined ? didYouMean(unknown, [...agents, ...scaffolds]) : didYouMean(provider, providers);

  const shownScaffolds = scaffolds.map((name) => (name === "cmd" ? "'cmd:SHELL LINE'" : name));
  const choices = isInSettings ? shownScaffolds : [...agents, "PROVIDER/ID", ...shownScaffolds];
  return `${guess}Choose one of: ${choices.join(", ")}. Named agents come from repotrial.yaml in this folder, or from --settings.`;
}
