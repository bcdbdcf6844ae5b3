import type { Context } from "../context/context.ts";
import { jobConditionsOf } from "../context/open-pipeline.ts";
import type { SandboxConfig } from "../context/sandbox-config.ts";
import type { UserError } from "../domain/errors.ts";
import type { Redo, RequestedBatch, RunRequest } from "../pipeline/run/request.ts";

/** A request whose options are valid, with what this machine offers for it. */
export interface CheckedRequest extends RunRequest {
  sandboxConfig: SandboxConfig;
  /** Why it cannot be executed as things stand. A dry run lists these, and a real one throws the first. */
  obstacles: UserError[];
}

/** The part of a request that belongs to one of its judges. */
export interface JudgeRound {
  batches: RequestedBatch[];
  sandboxConfig: SandboxConfig;
  obstacles: UserError[];
}

/** There is always at least one round, and all rounds have the same sandbox. */
export function joinRounds(context: Context, rounds: JudgeRound[], redo: Redo | undefined): CheckedRequest {
  const [first, ...further] = rounds as [JudgeRound, ...JudgeRound[]];
  // A further judge has nothing to do where tests decide.
  const judged = further.flatMap(({ batches }) => batches).filter(({ runs }) => runs[0]?.run.judge);
  return {
    batches: [...first.batches, ...judged],
    redo,
    hasImages: first.sandboxConfig.hasImages,
    judgeCheckSize: context.settings.audit.judgeTasks,
    conditions: jobConditionsOf(context, first.sandboxConfig.isolation),
    sandboxConfig: first.sandboxConfig,
    obstacles: rounds.flatMap(({ obstacles }) => obstacles),
  };
}
