import { textAt } from "../../common/json.ts";
import type { Fault } from "../../domain/errors.ts";
import type { BuildingKind } from "../../kinds/building.ts";
import type { Source, Step } from "../../kinds/source.ts";
import { isRecoverable } from "../dispatcher.ts";
import { stepJob } from "../jobs/step-job.ts";
import { Outages } from "../outages.ts";
import { type Pipeline, testConditions } from "../pipeline.ts";
import { followCalls } from "../run/follow-calls.ts";

/** Makes `source.work`, which runs a kind's steps as stored jobs. With `retry`, an unsettled result is made again. */
export function stepWorker(pipeline: Pipeline, kind: BuildingKind, repository: string, retry: boolean): Source["work"] {
  const { dispatcher, progress } = pipeline;
  const follow = followCalls(progress);
  return async <Input, Result>(step: Step<Input, Result>, inputs: Input[], label: string) => {
    const results: (Result | Fault)[] = [];
    const shared = { kind: kind.name, step: step.name, version: step.version, repository, ...testConditions(pipeline) };
    const redo = (stored: unknown) => retry && step.isSettled?.(step.result.parse(stored)) === false;
    const outages = new Outages();
    progress({ type: "stage", label, total: inputs.length });
    await dispatcher.each(inputs, async (input, index) => {
      let cached = false;
      try {
        const done = await dispatcher.run(stepJob, { ...shared, input }, { redo, follow });
        results[index] = step.result.parse(done.result);
        cached = done.cached;
        if (!cached) outages.note();
      } catch (error) {
        if (!isRecoverable(error)) throw error;
        results[index] = error;
        outages.noteOrStop(error);
      }
      progress({ type: "step", text: textAt(input, "change").slice(0, 10), advance: true, cached });
    });
    progress({ type: "stage-end" });
    return results;
  };
}
