import type { Scaffold } from "../../agents/agent.ts";
import { retrievalOf } from "../../agents/searching.ts";
import { hashData } from "../../common/hash.ts";
import { chooseJudges, type JudgeChoice } from "../../context/choose-judge.ts";
import type { Context } from "../../context/context.ts";
import { refusalToRun } from "../../context/foreign-code.ts";
import { checkModel, checkPrice } from "../../context/models.ts";
import { protocolOf } from "../../context/protocol.ts";
import { mayUseImages, type SandboxConfig, sandboxConfigOf } from "../../context/sandbox-config.ts";
import type { Benchmark, Origin } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { named } from "../../domain/named.ts";
import { type AgentSpec, isControl, type Judge, Limits, type Run, withDrafters } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import { graderOf } from "../../pipeline/run/grading.ts";
import type { Protocol } from "../../settings/protocol.ts";
import { obstacleInImages } from "./image-obstacle.ts";
import { type AgentChoice, specifyAgents } from "./specify-agents.ts";

export interface AdmittedAgents {
  sandboxConfig: SandboxConfig;
  protocol: Protocol;
  /** A run for each agent that can do the benchmark's kind of task. */
  runsOn(benchmark: Benchmark): Run[];
  /** Why these agents cannot be run as things stand. */
  obstacles: UserError[];
}

/**
 * Reads the agents and the judge, and looks for what would stop them before anything is built or paid for.
 * It calls no model.
 */
export async function admitAgents(
  context: Context,
  options: AgentChoice & JudgeChoice & { budget?: number | undefined },
  kinds: Kind[],
  origins: Origin[],
  benchmarks: Benchmark[] = [],
): Promise<AdmittedAgents> {
  const protocol = await protocolOf(context, options);
  const specs = await specifyAgents(context, { ...options, protocol }, origins);
  const judges = await chooseJudges(context, kinds, options, protocol);
  const wantsImages = ({ kind, tasks }: Benchmark) => mayUseImages(named(kinds, kind, "kind"), tasks);
  const sandboxConfig = await sandboxConfigOf(context, origins, benchmarks.some(wantsImages));
  const hasImage = (task: Task) => graderOf(named(kinds, task.kind, "kind"), task, undefined).hasImage?.(task);
  const isInImages = sandboxConfig.hasImages && benchmarks.every(({ tasks }) => tasks.every(hasImage));
  const usesLocalImages =
    sandboxConfig.hasImages && !context.queue && benchmarks.some(({ tasks }) => tasks.some(hasImage));
  const agents = new Map([...specs].filter(([, { scaffold }]) => !isControl(scaffold)));
  const withAllDrafters = [...agents.values()].flatMap(withDrafters);
  const hasBudget = options.budget !== undefined;

  const obstacles: UserError[] = [];
  if (!options.unsandboxed) {
    if (sandboxConfig.why && withAllDrafters.some((spec) => needsSandbox(context, spec, isInImages))) {
      obstacles.push(noSandbox(sandboxConfig.why));
    }
    for (const benchmark of benchmarks) {
      const refusal = refusalToRun(sandboxConfig, named(context.parts.kinds, benchmark.kind, "kind"), benchmark);
      if (refusal) obstacles.push(refusal);
    }
  }
  for (const [agent, spec] of agents) {
    refuseWrongKind(context, agent, spec, kinds);
    for (const part of withDrafters(spec)) obstacles.push(...(await obstaclesIn(checkAgent(context, part, hasBudget))));
    if (usesLocalImages)
      obstacles.push(...withDrafters(spec).flatMap((part) => obstacleInImages(context, agent, part) ?? []));
    noteDuplicate(context, agent, spec, agents);
    if (hasBudget) noteUnmetered(context, agent, spec);
  }
  for (const judge of judges.values()) obstacles.push(...(await obstaclesIn(checkPaid(context, judge, hasBudget))));
  if (protocol.retrieval) {
    if (!withAllDrafters.some(retrievalOf)) {
      const next = "Leave out --embedder, or add loop or a RAG baseline.";
      throw new UserError("unused-embedder", "No agent here searches the index.", next);
    }
    obstacles.push(...(await obstaclesIn(checkPaid(context, protocol.retrieval, hasBudget))));
  }

  function isolationOf(spec: AgentSpec): Run["isolation"] {
    if (isInImages) return "sandbox";
    return options.unsandboxed && !isControl(spec.scaffold) ? "process" : sandboxConfig.isolation;
  }

  function runsOn(benchmark: Benchmark): Run[] {
    const isGradedInImages = sandboxConfig.hasImages && wantsImages(benchmark);
    const judge = judges.get(benchmark.kind);
    return [...specs]
      .filter(([, spec]) => canDo(context, spec, benchmark.kind))
      .map(([agent, spec]) => ({
        benchmark: benchmark.name,
        agent,
        spec,
        isolation: isolationOf(spec),
        gradingIsolation: isGradedInImages ? "image" : sandboxConfig.isolation,
        limits: Limits.parse(context.settings.limits),
        ...(judge && { judge }),
      }));
  }

  return { sandboxConfig, protocol, runsOn, obstacles };
}

export function refuseObstacles({ obstacles: [first] }: { obstacles: UserError[] }): void {
  if (first) throw first;
}

/** The user's error that a check ends in, if any. Other errors are thrown. */
export async function obstaclesIn(check: Promise<void>): Promise<UserError[]> {
  try {
    await check;
    return [];
  } catch (error) {
    if (error instanceof UserError) return [error];
    throw error;
  }
}

/** Throws unless the model, if there is one, can be called, and counted against a budget. */
export async function checkPaid(context: Context, { model }: Pick<Judge, "model">, hasBudget: boolean): Promise<void> {
  if (model && !context.queue) checkModel(context, model);
  if (model && hasBudget) await checkPrice(context, model);
}

/** Throws if no attempt could start on this machine. With a queue, each worker looks for its own keys. */
export async function checkAccessOf(scaffold: Scaffold, context: Context, spec: AgentSpec): Promise<void> {
  if (scaffold.check) await scaffold.check(spec);
  else if (spec.model) checkModel(context, spec.model);
}

async function checkAgent(context: Context, spec: AgentSpec, hasBudget: boolean): Promise<void> {
  const { model, allowance } = spec;
  if (!context.queue) await checkAccessOf(scaffoldOf(context, spec), context, spec);
  if (model && (hasBudget || allowance?.dollars !== undefined)) await checkPrice(context, model);
}

function scaffoldOf(context: Context, spec: AgentSpec): Scaffold {
  return named(context.parts.scaffolds, spec.scaffold, "agent");
}

function canDo(context: Context, spec: AgentSpec, kind: string): boolean {
  if (isControl(spec.scaffold)) return true;
  const onlyKind = scaffoldOf(context, spec).kind;
  return onlyKind === undefined || onlyKind === kind;
}

function needsSandbox(context: Context, spec: AgentSpec, isInImages: boolean): boolean {
  const getsWorkspace = !scaffoldOf(context, spec).needs;
  // A task's image is sandbox enough for `loop`. A program of this machine may not run in a Linux container.
  const staysInImage = isInImages && spec.scaffold === "loop";
  return getsWorkspace && !staysInImage;
}

function noSandbox(why: string): UserError {
  const next =
    "Install bubblewrap, Docker or Podman, or pass --unsandboxed to let the agent see this machine and its network, and so the real fixes.";
  return new UserError("no-sandbox", `There is no sandbox to run the agent in. ${why}`, next);
}

function refuseWrongKind(context: Context, agent: string, spec: AgentSpec, kinds: Kind[]): void {
  if (kinds.some(({ name }) => canDo(context, spec, name))) return;
  const { kind } = scaffoldOf(context, spec);
  const next = `Run it on a benchmark that \`build --kind ${kind}\` made.`;
  throw new UserError("wrong-kind", `"${agent}" does only ${kind} tasks.`, next);
}

function noteDuplicate(context: Context, agent: string, spec: AgentSpec, agents: Map<string, AgentSpec>): void {
  const [firstName] = [...agents].find(([, other]) => hashData(other) === hashData(spec)) ?? [];
  if (firstName === agent) return;
  const text = `"${firstName}" and "${agent}" are the same agent, and share their attempts. --attempts shows how much one varies.`;
  context.progress({ type: "note", text });
}

function noteUnmetered(context: Context, agent: string, spec: AgentSpec): void {
  if (spec.model || scaffoldOf(context, spec).needs) return;
  const text = `"${agent}" has no model, so whatever it spends by itself is not counted against the budget.`;
  context.progress({ type: "note", text });
}
