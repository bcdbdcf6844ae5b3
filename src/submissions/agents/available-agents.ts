import { hashData } from "../../common/hash.ts";
import type { Context } from "../../context/context.ts";
import { protocolOf } from "../../context/protocol.ts";
import { Fault, UserError } from "../../domain/errors.ts";
import { named } from "../../domain/named.ts";
import type { AgentSpec } from "../../domain/run.ts";
import { checkAccessOf } from "./admit-agents.ts";
import { specifyAgents } from "./specify-agents.ts";

export interface AvailableAgents {
  /** What `--agent` takes, the likeliest choices first. A name from the settings can stand for several runs. */
  ready: { agent: string; specs: AgentSpec[] }[];
  /** Programs that are installed, and agents of the settings, that could not start. */
  blocked: { agent: string; message: string; next: string }[];
}

/** Finds the agents that could start on this machine with the keys and logins that it has. It calls no model. */
export async function availableAgents(context: Context): Promise<AvailableAgents> {
  const { plain, withModel } = agentsToTry(context);
  const tried = await Promise.all(
    [...plain, ...withModel].map(async (agent) => ({ agent, outcome: await specsIfReady(context, agent) })),
  );
  const found: AvailableAgents = { ready: [], blocked: [] };
  for (const { agent, outcome } of tried) {
    if (Array.isArray(outcome)) {
      const isNew = found.ready.every(({ specs }) => hashData(specs) !== hashData(outcome));
      if (isNew) found.ready.push({ agent, specs: outcome });
    } else if (plain.includes(agent) && outcome.code !== "no-agent-program") {
      found.blocked.push({ agent, message: outcome.message, next: outcome.next ?? "" });
    }
  }
  return found;
}

/** An agent that has no model of its own is tried with the default model of each vendor's program. */
function agentsToTry({ settings, parts }: Context): { plain: string[]; withModel: string[] } {
  const programs = parts.programs.filter(({ kind }) => kind === undefined);
  const vendors = programs.filter(({ vendor }) => vendor);
  const defaultModels = vendors.flatMap(({ vendor, aliases }) => (aliases?.[""] ? `${vendor}/${aliases[""]}` : []));
  const withDefaultModels = (name: string) => defaultModels.map((model) => `${name}:${model}`);
  const withOtherModels = vendors.flatMap(({ name, aliases = {} }) =>
    Object.entries(aliases).flatMap(([alias, id]) => (id === aliases[""] ? [] : `${name}:${alias}`)),
  );
  return {
    plain: [...new Set([...Object.keys(settings.agents), ...vendors.map(({ name }) => name)])],
    withModel: [
      ...programs.flatMap(({ name, vendor }) => (vendor ? [] : withDefaultModels(name))),
      ...withOtherModels,
      ...withDefaultModels("loop"),
    ],
  };
}

async function specsIfReady(context: Context, agent: string): Promise<AgentSpec[] | UserError | Fault> {
  try {
    const protocol = await protocolOf(context, {});
    const specs = [...(await specifyAgents(context, { agents: [agent], protocol }, [])).values()];
    for (const spec of specs)
      await checkAccessOf(named(context.parts.scaffolds, spec.scaffold, "agent"), context, spec);
    return specs;
  } catch (error) {
    if (error instanceof UserError || error instanceof Fault) return error;
    throw error;
  }
}
