import type { Scaffold } from "../../agents/agent.ts";
import { retrievalOf } from "../../agents/searching.ts";
import { hashData } from "../../common/hash.ts";
import type { Context } from "../../context/context.ts";
import { refusalToRun } from "../../context/foreign-code.ts";
import { checkModel, checkPrice } from "../../context/models.ts";
import { protocolOf } from "../../context/protocol.ts";
import { type SandboxConfig, sandboxConfigOf } from "../../context/sandbox-config.ts";
import type { Benchmark, Origin } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { named } from "../../domain/named.ts";
import { type AgentSpec, isControl, type Judge, Limits, type Run, withDrafters } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import { graderOf } from "../../pipeline/run/grading.ts";
import type { Protocol } from "../../settings/protocol.ts";
import { chooseJudges, type JudgeChoice } from "./choose-judge.ts";
import { type AgentChoice, specifyAgents } from "./specify-agents.ts";

export interface Admitted {
  sandboxConfig: SandboxConfig;
  method: Protocol;
  /** Those of the agents that can do its kind of task. */
  runsOn(benchmark: Pick<Benchmark, "name" | "kind" | "variant">): Run[];
  /** Why these agents cannot be run as things stand. */
  obstacles: UserError[];
}

/** Reads the agents and the judge, and looks for what would stop them before anything is built or paid for. It calls no model. */
export async function admitAgents(
  context: Context,
  options: AgentChoice & JudgeChoice & { budget?: number | undefined },
  kinds: Kind[],
  origins: Origin[],
  benchmarks: Benchmark[] = [],
): Promise<Admitted> {
  const method = await protocolOf(context, options);
  const specs = await specifyAgents(context, { ...options, method }, origins);
  const judges = await chooseJudges(context, kinds, options, method);
  const sandboxConfig = await sandboxConfigOf(
    context,
    origins,
    benchmarks.some(({ variant }) => variant),
  );
  const hasImage = (task: Task) => graderOf(named(kinds, task.kind, "kind"), task, undefined).hasImage?.(task);
  const isInImages = sandboxConfig.hasImages && benchmarks.every(({ tasks }) => tasks.every(hasImage));
  // Programs of this machine may not run in a Linux container, and `loop` needs none there.
  const isConfined = (spec: AgentSpec) => isInImages && spec.scaffold === "loop";
  const agents = [...specs].filter(([, { scaffold }]) => !isControl(scaffold));
  const scaffoldOf = ({ scaffold }: AgentSpec) => named(context.parts.scaffolds, scaffold, "agent");
  const fits = (spec: AgentSpec, kind: string) => isControl(spec.scaffold) || (scaffoldOf(spec).kind ?? kind) === kind;
  const hasBudget = options.budget !== undefined;
  const obstacles: UserError[] = [];
  const keep = (error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    obstacles.push(error);
  };
  if (
    sandboxConfig.why &&
    !options.unsandboxed &&
    agents.some(([, spec]) => withDrafters(spec).some((one) => !scaffoldOf(one).needs && !isConfined(one)))
  ) {
    const next =
      "Install bubblewrap, Docker or Podman (on Linux), or pass --unsandboxed to let the agent see this machine and its network, and so the real fixes.";
    obstacles.push(new UserError("no-sandbox", `There is no sandbox to run the agent in. ${sandboxConfig.why}`, next));
  }
  for (const benchmark of options.unsandboxed ? [] : benchmarks) {
    const refusal = refusalToRun(sandboxConfig, named(context.parts.kinds, benchmark.kind, "kind"), benchmark);
    if (refusal) obstacles.push(refusal);
  }
  for (const [agent, spec] of agents) {
    const { kind, needs } = scaffoldOf(spec);
    if (!kinds.some(({ name }) => fits(spec, name))) {
      throw new UserError(
        "wrong-kind",
        `"${agent}" does only ${kind} tasks.`,
        `Run it on a benchmark that \`build --kind ${kind}\` made.`,
      );
    }
    for (const one of withDrafters(spec)) await checkAgent(context, one, hasBudget).catch(keep);
    const [twin] = agents.find(([, other]) => hashData(other) === hashData(spec)) ?? [];
    if (twin !== agent) {
      const text = `"${twin}" and "${agent}" are the same agent, and share their attempts. --attempts shows how much one varies.`;
      context.progress({ type: "note", text });
    }
    if (hasBudget && !spec.model && !needs) {
      context.progress({
        type: "note",
        text: `"${agent}" has no model, so whatever it spends by itself is not counted against the budget.`,
      });
    }
  }
  for (const judge of judges.values()) await checkPaid(context, judge, hasBudget).catch(keep);
  if (method.retrieval && !agents.some(([, spec]) => withDrafters(spec).some(retrievalOf)))
    throw new UserError(
      "unused-embedder",
      "No agent here searches the index.",
      "Leave out --embedder, or add loop or a RAG baseline.",
    );
  if (method.retrieval) await checkPaid(context, method.retrieval, hasBudget).catch(keep);
  const { isolation } = sandboxConfig;
  const runsOn: Admitted["runsOn"] = ({ name, kind, variant }) =>
    [...specs]
      .filter(([, spec]) => fits(spec, kind))
      .map(([agent, spec]) => ({
        benchmark: name,
        agent,
        spec,
        isolation: isInImages ? "sandbox" : options.unsandboxed && !isControl(spec.scaffold) ? "process" : isolation,
        gradingIsolation: variant && sandboxConfig.hasImages ? "image" : isolation,
        limits: Limits.parse(context.settings.limits),
        ...(judges.has(kind) && { judge: judges.get(kind) }),
      }));
  return { sandboxConfig, method, runsOn, obstacles };
}

export function refuseObstacles({ obstacles: [first] }: Admitted): void {
  if (first) throw first;
}

/** Throws unless the model, if there is one, can be called, and counted against a budget. */
export async function checkPaid(context: Context, { model }: Pick<Judge, "model">, hasBudget: boolean): Promise<void> {
  if (model && !context.queue) checkModel(context, model);
  if (model && hasBudget) await checkPrice(context, model);
}

async function checkAgent(context: Context, spec: AgentSpec, hasBudget: boolean): Promise<void> {
  const scaffold = named(context.parts.scaffolds, spec.scaffold, "agent");
  const { model, allowance } = spec;
  if (!context.queue) await checkAccessOf(scaffold, context, spec);
  if (model && (hasBudget || allowance?.dollars !== undefined)) await checkPrice(context, model);
}

/** Throws if no attempt could start on this machine. With a queue, each worker looks for its own keys. */
export async function checkAccessOf(scaffold: Scaffold, context: Context, spec: AgentSpec): Promise<void> {
  if (scaffold.check) await scaffold.check(spec);
  else if (spec.model) checkModel(context, spec.model);
}
