import type { Context } from "../../context/context.ts";
import { resolveModel } from "../../context/models.ts";
import { checkMounts } from "../../context/mounts.ts";
import type { Origin } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import { AgentSpec, isControl } from "../../domain/run.ts";
import { parseHost } from "../../models/gateway/hosts.ts";
import { findProvider } from "../../models/providers.ts";
import type { Protocol } from "../../settings/protocol.ts";
import { AgentIdentities } from "./agent-identity.ts";
import { type AgentVariant, expandAgent } from "./expand-agent.ts";
import { readLaidFiles } from "./read-laid-files.ts";

const MOST_DRAFTS = 100;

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
  /** For an agent that merges drafts: how many, with a run for each number, and the agents that write them. */
  drafts?: number[] | undefined;
  drafters?: string[] | undefined;
}

type Choice = AgentChoice & { method: Protocol };

/** What each agent that the user asked for is, by the name that it is reported under. */
export async function specifyAgents(
  context: Context,
  choice: Choice,
  origins: Origin[],
): Promise<Map<string, AgentSpec>> {
  const { agents = [], models = [] } = choice;
  if (agents.length + models.length === 0)
    throw new UserError("no-agent", "No agent is named.", "Name one with --agent.");
  const specs = new Map<string, AgentSpec>();
  const identities = new AgentIdentities(context, origins);
  let areModelsUsed = agents.length === 0;
  for (const agent of agents.length > 0 ? agents : models.map((model) => `model:${model}`)) {
    if (isControl(agent)) {
      specs.set(agent, { scaffold: agent, options: {} });
      continue;
    }
    const cells = expandAgent(context, agent, models);
    if (
      context.parts.scaffolds.some(({ name }) => name === agent) &&
      cells.some(({ scaffold }) => scaffold.name !== agent)
    ) {
      context.progress({
        type: "note",
        text: `"${agent}" is the agent of that name in the settings, and not the built-in one.`,
      });
    }
    const misfits: string[] = [];
    for (const cell of cells) {
      areModelsUsed ||= cell.isFilledIn;
      const model = await modelOf(context, cell);
      // Only a provider's API can be put behind the gateway.
      const accepts = cell.scaffold.models?.accepts ?? (({ provider }) => findProvider(provider) !== undefined);
      if (model && !accepts(model)) misfits.push(`${cell.scaffold.name} cannot run ${modelName(model)}.`);
      else {
        const spec = await specify(context, cell, model, { ...choice, identities }, origins);
        const variants = cell.scaffold.drafts
          ? await withDrafts(context, cell, spec, choice, origins)
          : (cell.scaffold.variants?.(choice.method) ?? [{ label: "", options: {} }]).map(
              ({ label, options }) =>
                [
                  label ? `${cell.label} (${label})` : cell.label,
                  { ...spec, options: { ...spec.options, ...options } },
                ] as const,
            );
        for (const [label, one] of variants) specs.set(label, one);
      }
    }
    if (misfits.length === cells.length) {
      throw new UserError(
        "wrong-model",
        misfits.join(" "),
        "docs/agents.md says which models each agent takes. loop takes all.",
      );
    }
    for (const misfit of misfits) context.progress({ type: "note", text: `Left out: ${misfit}` });
  }
  if (models.length > 0 && !areModelsUsed) {
    throw new UserError(
      "unused-model",
      "No agent is left to take --model.",
      "Leave it out, or name an agent without its model, such as --agent loop.",
    );
  }
  if ((choice.drafts || choice.drafters) && ![...specs.values()].some(({ drafts }) => drafts)) {
    throw new UserError(
      "unused-drafts",
      "No agent here merges drafts.",
      "Leave out --drafts and --drafter, or add --agent multi-review:MODEL.",
    );
  }
  return specs;
}

/** One agent for each number of drafts. Those that the flags shape are told apart by their names. */
async function withDrafts(
  context: Context,
  { label, scaffold, own, model }: AgentVariant,
  spec: AgentSpec,
  choice: Choice,
  origins: Origin[],
) {
  const { count: usual = 1, scaffold: drafter } = scaffold.drafts ?? {};
  const counts = choice.drafts ?? (own?.drafts.length ? own.drafts : [usual]);
  const agents = choice.drafters ?? (own?.drafters.length ? own.drafters : [`${drafter}:${model}`]);
  if (counts.some((count) => !Number.isInteger(count) || count < 1 || count > MOST_DRAFTS)) {
    throw new UserError(
      "bad-drafts",
      `${counts.join(", ")} cannot be a number of drafts.`,
      `Give numbers from 1 to ${MOST_DRAFTS}.`,
    );
  }
  const unfit = agents.find(
    (agent) =>
      isControl(agent) ||
      expandAgent(context, agent, []).some((cell) => cell.scaffold.drafts || cell.scaffold.needs === "key"),
  );
  if (unfit)
    throw new UserError(
      "bad-drafts",
      `"${unfit}" cannot write drafts.`,
      "Name an agent that reviews by itself, such as pr-review:MODEL.",
    );
  const from = [
    ...(
      await specifyAgents(context, { ...choice, agents, models: [], drafts: undefined, drafters: undefined }, origins)
    ).values(),
  ];
  return counts.map((count) => {
    const by = choice.drafters ? ` by ${agents.slice(0, count).join(", ")}` : "";
    const isTold = choice.drafts || by || counts.length > 1;
    return [isTold ? `${label} (n=${count}${by})` : label, { ...spec, drafts: { count, from } }] as const;
  });
}

async function modelOf(
  context: Context,
  { model, scaffold: { name, models } }: AgentVariant,
): Promise<ModelSpec | undefined> {
  if (model === undefined && !models) return undefined;
  if (model === undefined && !models?.vendor) {
    throw new UserError("no-model", `${name} needs a model.`, `Write ${name}:PROVIDER/ID, or add --model.`);
  }
  return resolveModel(context, model ?? "", models?.vendor);
}

async function specify(
  context: Context,
  { label, scaffold, argument, own }: AgentVariant,
  model: ModelSpec | undefined,
  { mounts = [], env = [], hosts = [], method, identities }: Choice & { identities: AgentIdentities },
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
    argument,
    model,
    args,
    program,
    login,
    method,
    mounts: checkMounts(context, origins, [...mounts, ...(own?.mounts ?? [])]),
    env: [...env, ...(own?.env ?? [])],
    identify: identities.identify,
  });
  const { steps = specified.allowance?.steps ?? scaffold.steps, dollars } = context.settings.limits;
  const allowed = [...new Set([...hosts, ...(own?.hosts ?? [])].map(parseHost))].sort();
  const spec = {
    scaffold: scaffold.name,
    ...specified,
    ...(model && { model: specified.model ?? model, allowance: { steps, dollars } }),
    ...(Object.keys(files).length > 0 && { files: readLaidFiles(label, files) }),
    ...(allowed.length > 0 && { hosts: allowed }),
  };
  return identities.asStored(AgentSpec.parse(JSON.parse(JSON.stringify(spec))));
}
