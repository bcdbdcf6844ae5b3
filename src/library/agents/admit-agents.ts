import type { Origin } from "../../core/benchmark.ts";
import { UserError } from "../../core/errors.ts";
import { hashData } from "../../core/hash.ts";
import { modelName } from "../../core/model.ts";
import { named } from "../../core/named.ts";
import { type AgentSpec, isControl, Limits, type Run } from "../../core/run.ts";
import { NO_TOKENS } from "../../core/usage.ts";
import type { SandboxChoice } from "../../execution/sandboxes/choose-sandbox.ts";
import { Prices, unknownPrice } from "../../models/prices.ts";
import type { Bench } from "../bench.ts";
import { checkModel, likelyModel } from "../models.ts";
import { sandboxOf } from "../open-pipeline.ts";
import { type AgentChoice, specifyAgents } from "./specify-agents.ts";

export interface Admitted {
  choice: SandboxChoice;
  runsOn(benchmark: string): Run[];
  /** Why these agents cannot be run as things stand. */
  obstacles: UserError[];
}

/** Reads the agents, and looks for what would stop them before anything is built or paid for. It calls no model. */
export async function admitAgents(
  bench: Bench,
  options: AgentChoice & { budget?: number | undefined },
  origins: Origin[],
): Promise<Admitted> {
  const specs = await specifyAgents(bench, options, origins);
  const choice = await sandboxOf(bench, origins);
  const agents = [...specs].filter(([, { scaffold }]) => !isControl(scaffold));
  const obstacles: UserError[] = [];
  if (
    choice.why &&
    !options.unsandboxed &&
    agents.some(([, { scaffold }]) => !named(bench.parts.scaffolds, scaffold, "agent").runsNothing)
  ) {
    const next =
      "Install bubblewrap (Linux), or pass --unsandboxed to let the agent see this machine and its network, and so the real fixes.";
    obstacles.push(new UserError("no-sandbox", `There is no sandbox to run the agent in. ${choice.why}`, next));
  }
  for (const [agent, spec] of agents) {
    await checkAgent(bench, spec, options.budget !== undefined).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      obstacles.push(error);
    });
    const [twin] = agents.find(([, other]) => hashData(other) === hashData(spec)) ?? [];
    if (twin !== agent) {
      const text = `"${twin}" and "${agent}" are the same agent, and share their attempts. --attempts shows how much one varies.`;
      bench.progress({ type: "note", text });
    }
    if (options.budget !== undefined && !spec.model) {
      bench.progress({
        type: "note",
        text: `"${agent}" has no model, so whatever it spends by itself is not counted against the budget.`,
      });
    }
  }
  const { isolation } = choice.sandbox;
  const runsOn = (benchmark: string) =>
    [...specs].map(([agent, spec]) => ({
      benchmark,
      agent,
      spec,
      isolation: options.unsandboxed && !isControl(spec.scaffold) ? "process" : isolation,
      gradingIsolation: isolation,
      limits: Limits.parse(bench.settings.limits),
    }));
  return { choice, runsOn, obstacles };
}

export function refuseObstacles({ obstacles: [first] }: Admitted): void {
  if (first) throw first;
}

async function checkAgent(bench: Bench, spec: AgentSpec, hasBudget: boolean): Promise<void> {
  const scaffold = named(bench.parts.scaffolds, spec.scaffold, "agent");
  const { model, allowance } = spec;
  if (scaffold.check) await scaffold.check(spec);
  else if (model) checkModel(bench, model);
  if (!model || (!hasBudget && allowance?.dollars === undefined)) return;
  // What a program's alias stands for is known only at its first call, and is checked again then.
  const likely = likelyModel(bench, model);
  const prices = await Prices.load(bench.settings.prices);
  const { cost, standIn } = prices.charge(likely, NO_TOKENS);
  if (cost !== null) return;
  const error = unknownPrice(modelName(likely));
  if (standIn === undefined) throw error;
  const text = `The price of ${modelName(likely)} is unknown, so limits count it at twice that of ${prices.sibling(likely)}. ${error.next}`;
  bench.progress({ type: "note", text });
}
