import type { Origin } from "../../core/benchmark.ts";
import { UserError } from "../../core/errors.ts";
import { type ModelSpec, modelName } from "../../core/model.ts";
import { AgentSpec, isControl } from "../../core/run.ts";
import { parseHost } from "../../models/gateway/hosts.ts";
import { findProvider } from "../../models/providers.ts";
import type { Bench } from "../bench.ts";
import { resolveModel } from "../models.ts";
import { checkMounts } from "../mounts.ts";
import { type Cell, expandAgent } from "./expand-agent.ts";
import { readLaidFiles } from "./read-laid-files.ts";

export interface AgentChoice {
  agents?: string[] | undefined;
  /** Each agent that names no model runs once with each of these. With no agents, each is a one-call agent. */
  models?: string[] | undefined;
  /** Run agents as plain processes, which see this machine and its network. */
  unsandboxed?: boolean | undefined;
  /** Files and folders that the agents may read. */
  mounts?: string[] | undefined;
  /** Names of variables to pass on to the agents. */
  env?: string[] | undefined;
  /** Hosts that the agents may reach beside their models. */
  hosts?: string[] | undefined;
}

/** What each agent that the user asked for is, by the name that it is reported under. */
export async function specifyAgents(
  bench: Bench,
  choice: AgentChoice,
  origins: Origin[],
): Promise<Map<string, AgentSpec>> {
  const { agents = [], models = [] } = choice;
  if (agents.length + models.length === 0)
    throw new UserError("no-agent", "No agent is named.", "Name one with --agent.");
  const specs = new Map<string, AgentSpec>();
  let areModelsUsed = agents.length === 0;
  for (const agent of agents.length > 0 ? agents : models.map((model) => `model:${model}`)) {
    if (isControl(agent)) {
      specs.set(agent, { scaffold: agent, options: {} });
      continue;
    }
    const cells = expandAgent(bench, agent, models);
    if (
      bench.parts.scaffolds.some(({ name }) => name === agent) &&
      cells.some(({ scaffold }) => scaffold.name !== agent)
    ) {
      bench.progress({
        type: "note",
        text: `"${agent}" is the agent of that name in the settings, and not the built-in one.`,
      });
    }
    const misfits: string[] = [];
    for (const cell of cells) {
      areModelsUsed ||= cell.isFilledIn;
      const model = await modelOf(bench, cell);
      // Only a provider's API can be put behind the gateway.
      const accepts = cell.scaffold.models?.accepts ?? (({ provider }) => findProvider(provider) !== undefined);
      if (model && !accepts(model)) misfits.push(`${cell.scaffold.name} cannot run ${modelName(model)}.`);
      else specs.set(cell.label, await specify(bench, cell, model, choice, origins));
    }
    if (misfits.length === cells.length) {
      throw new UserError(
        "wrong-model",
        misfits.join(" "),
        "docs/agents.md says which models each agent takes. loop takes all.",
      );
    }
    for (const misfit of misfits) bench.progress({ type: "note", text: `Left out: ${misfit}` });
  }
  if (models.length > 0 && !areModelsUsed) {
    throw new UserError(
      "unused-model",
      "No agent is left to take --model.",
      "Leave it out, or name an agent without its model, such as --agent loop.",
    );
  }
  return specs;
}

async function modelOf(bench: Bench, { model, scaffold: { name, models } }: Cell): Promise<ModelSpec | undefined> {
  if (model === undefined && !models) return undefined;
  if (model === undefined && !models?.vendor) {
    throw new UserError("no-model", `${name} needs a model.`, `Write ${name}:PROVIDER/ID, or add --model.`);
  }
  return resolveModel(bench, model ?? "", models?.vendor);
}

async function specify(
  bench: Bench,
  { label, scaffold, argument, own }: Cell,
  model: ModelSpec | undefined,
  { mounts = [], env = [], hosts = [] }: AgentChoice,
  origins: Origin[],
): Promise<AgentSpec> {
  const { args = [], program, login, files = {} } = own ?? {};
  const given = { args: args[0], program, login };
  const useless = (["args", "program", "login"] as const).find(
    (name) => given[name] !== undefined && !scaffold.takes?.includes(name),
  );
  if (useless)
    throw new UserError(
      "bad-settings",
      `"${label}" sets ${useless}, which ${scaffold.name} does not take.`,
      "Take it out.",
    );

  const specified = await scaffold.specify({
    ...{ argument, model, args, program, login },
    mounts: checkMounts(bench, origins, [...mounts, ...(own?.mounts ?? [])]),
    env: [...env, ...(own?.env ?? [])],
  });
  const { steps = scaffold.steps, dollars } = bench.settings.limits;
  const allowed = [...new Set([...hosts, ...(own?.hosts ?? [])].map(parseHost))].sort();
  const spec = {
    scaffold: scaffold.name,
    ...specified,
    ...(model && { model, allowance: { steps, dollars } }),
    ...(Object.keys(files).length > 0 && { files: readLaidFiles(label, files) }),
    ...(allowed.length > 0 && { hosts: allowed }),
  };
  return AgentSpec.parse(JSON.parse(JSON.stringify(spec)));
}
