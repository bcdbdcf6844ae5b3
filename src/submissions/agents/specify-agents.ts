import type { Context } from "../../context/context.ts";
import { resolveModel } from "../../context/models.ts";
import { checkMounts } from "../../context/mounts.ts";
import { usesContainer } from "../../context/sandbox-config.ts";
import type { Origin } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import { AgentSpec, isControl, McpServer } from "../../domain/run.ts";
import { skillsIn } from "../../domain/skills.ts";
import { parseHost } from "../../models/gateway/hosts.ts";
import { findProvider } from "../../models/providers.ts";
import type { Protocol } from "../../settings/protocol.ts";
import { AgentIdentities } from "./agent-identity.ts";
import { type AgentSetup, setupsOf } from "./agent-setups.ts";
import { type AgentVariant, expandAgent } from "./expand-agent.ts";

const MAX_DRAFTS = 100;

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

type Choice = AgentChoice & { protocol: Protocol };

/** An agent's spec, with the name that it is reported under. */
type LabelledSpec = [label: string, spec: AgentSpec];

/** The spec of each agent that the user asked for, by the name that it is reported under. */
export async function specifyAgents(
  context: Context,
  choice: Choice,
  origins: Origin[],
): Promise<Map<string, AgentSpec>> {
  const { agents = [], models = [] } = choice;
  if (agents.length + models.length === 0) {
    throw new UserError("no-agent", "No agent is named.", "Name one with --agent.");
  }
  const specs = new Map<string, AgentSpec>();
  const identities = new AgentIdentities(context, origins);
  let areModelsUsed = agents.length === 0;
  for (const agent of agents.length > 0 ? agents : models.map((model) => `model:${model}`)) {
    if (isControl(agent)) {
      specs.set(agent, { scaffold: agent, options: {} });
      continue;
    }
    const variants = expandAgent(context, agent, models);
    noteShadowedScaffold(context, agent, variants);
    if (variants.some(({ usesModelFlag }) => usesModelFlag)) areModelsUsed = true;
    for (const { variant, model } of await withAcceptedModels(context, variants)) {
      for (const setup of setupsOf(variant)) {
        const named = { ...variant, label: setup.label };
        const spec = await specify(context, { ...named, setup }, model, { ...choice, identities }, origins);
        const labelled = variant.scaffold.drafts
          ? await withDrafts(context, named, spec, choice, origins)
          : withProtocolOptions(named, spec, choice.protocol);
        for (const [label, labelledSpec] of labelled) specs.set(label, labelledSpec);
      }
    }
  }

  if (models.length > 0 && !areModelsUsed) {
    const next = "Leave it out, or name an agent without its model, such as --agent loop.";
    throw new UserError("unused-model", "--model is unused: every agent already names its model, or takes none.", next);
  }
  if ((choice.drafts || choice.drafters) && ![...specs.values()].some(({ drafts }) => drafts)) {
    const mergers = context.parts.scaffolds.filter(({ drafts }) => drafts).map(({ name }) => `${name}:MODEL`);
    const next = `Leave out --drafts and --drafter, or add --agent ${mergers.join(" or ")}.`;
    throw new UserError("unused-drafts", "No agent here merges drafts.", next);
  }
  return specs;
}

function noteShadowedScaffold(context: Context, agent: string, variants: AgentVariant[]): void {
  const isScaffoldName = context.parts.scaffolds.some(({ name }) => name === agent);
  if (!isScaffoldName || variants.every(({ scaffold }) => scaffold.name === agent)) return;
  const text = `"${agent}" is the agent of that name in the settings, and not the built-in one.`;
  context.progress({ type: "note", text });
}

/** Leaves out the variants whose scaffold cannot run their model, and throws if none is left. */
async function withAcceptedModels(context: Context, variants: AgentVariant[]) {
  const accepted: { variant: AgentVariant; model: ModelSpec | undefined }[] = [];
  const refusals: string[] = [];
  for (const variant of variants) {
    const model = await modelOf(context, variant);
    // Only a provider's API can be put behind the gateway.
    const accepts = variant.scaffold.models?.accepts ?? (({ provider }) => findProvider(provider) !== undefined);
    if (model && !accepts(model)) refusals.push(`${variant.scaffold.name} cannot run ${modelName(model)}.`);
    else accepted.push({ variant, model });
  }
  if (accepted.length === 0) {
    const next = "docs/agents.md says which models each agent takes. loop takes all.";
    throw new UserError("wrong-model", refusals.join(" "), next);
  }
  for (const refusal of refusals) context.progress({ type: "note", text: `Left out: ${refusal}` });
  return accepted;
}

/** A scaffold may stand for several agents under a protocol, which differ in their options. */
function withProtocolOptions({ label, scaffold }: AgentVariant, spec: AgentSpec, protocol: Protocol): LabelledSpec[] {
  const variants = scaffold.variants?.(protocol);
  if (!variants) return [[label, spec]];
  return variants.map((variant) => {
    const options = { ...spec.options, ...variant.options };
    return [variant.label ? `${label} (${variant.label})` : label, { ...spec, options }];
  });
}

/** One agent for each number of drafts. The label shows the number and the drafters where flags chose them. */
async function withDrafts(
  context: Context,
  { label, scaffold, settings, model }: AgentVariant,
  spec: AgentSpec,
  choice: Choice,
  origins: Origin[],
): Promise<LabelledSpec[]> {
  const { count: usualCount = 1, scaffold: usualDrafter } = scaffold.drafts ?? {};
  const counts = choice.drafts ?? (settings?.drafts.length ? settings.drafts : [usualCount]);
  const agents = choice.drafters ?? (settings?.drafters.length ? settings.drafters : [`${usualDrafter}:${model}`]);
  if (counts.some((count) => !Number.isInteger(count) || count < 1 || count > MAX_DRAFTS)) {
    const next = `Give numbers from 1 to ${MAX_DRAFTS}.`;
    throw new UserError("bad-drafts", `${counts.join(", ")} cannot be a number of drafts.`, next);
  }
  const unfit = agents.find((agent) => !canWriteDrafts(context, agent));
  if (unfit) {
    const next = `Name an agent that works by itself, such as ${usualDrafter}:MODEL.`;
    throw new UserError("bad-drafts", `"${unfit}" cannot write drafts.`, next);
  }

  const drafterChoice = { ...choice, agents, models: [], drafts: undefined, drafters: undefined };
  const drafters = await specifyAgents(context, drafterChoice, origins);
  const from = [...drafters.values()];
  const showsDrafts = choice.drafts !== undefined || choice.drafters !== undefined || counts.length > 1;
  return counts.map((count) => {
    const by = choice.drafters ? ` by ${agents.slice(0, count).join(", ")}` : "";
    return [showsDrafts ? `${label} (n=${count}${by})` : label, { ...spec, drafts: { count, from } }];
  });
}

function canWriteDrafts(context: Context, agent: string): boolean {
  if (isControl(agent)) return false;
  return expandAgent(context, agent, []).every(({ scaffold }) => !scaffold.drafts && scaffold.needs !== "key");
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
  { label, scaffold, argument, settings, setup }: AgentVariant & { setup: AgentSetup },
  model: ModelSpec | undefined,
  { mounts = [], env = [], hosts = [], protocol, identities }: Choice & { identities: AgentIdentities },
  origins: Origin[],
): Promise<AgentSpec> {
  const { args = [], program, login } = settings ?? {};
  const { files } = setup;
  const servers = Object.values(setup.servers);
  const mcpServers = Object.fromEntries(
    Object.entries(setup.servers).map(([name, server]) => [name, McpServer.parse(server)]),
  );
  const askedFor = (what: "mounts" | "env" | "hosts") => [
    ...(settings?.[what] ?? []),
    ...servers.flatMap((server) => server[what]),
  ];
  const optional = { args: args[0], program, login, mcpServers: servers[0] };
  for (const name of ["args", "program", "login", "mcpServers"] as const) {
    if (optional[name] === undefined || scaffold.takes?.includes(name)) continue;
    const message = `"${label}" sets ${name}, which ${scaffold.name} does not take.`;
    throw new UserError("bad-settings", message, "Take it out.");
  }

  const specified = await scaffold.specify({
    argument,
    model,
    args,
    program,
    login,
    method: protocol,
    mounts: checkMounts(context, origins, [...mounts, ...askedFor("mounts")]),
    env: [...env, ...askedFor("env")],
    skills: skillsIn(files),
    mcpServers: Object.values(mcpServers),
    identify: identities.identify,
    usesContainer: () => usesContainer(context),
  });
  const { steps = specified.allowance?.steps ?? scaffold.steps, dollars } = context.settings.limits;
  const allowed = [...new Set([...hosts, ...askedFor("hosts")].map(parseHost))].sort();
  const spec = {
    scaffold: scaffold.name,
    ...specified,
    ...(model && { model: specified.model ?? model, allowance: { steps, dollars } }),
    ...(Object.keys(files).length > 0 && { files }),
    ...(servers.length > 0 && { mcpServers }),
    ...(allowed.length > 0 && { hosts: allowed }),
  };
  // The copy has no undefined fields, and so equals the spec of a stored run.
  return identities.asStored(AgentSpec.parse(JSON.parse(JSON.stringify(spec))));
}
