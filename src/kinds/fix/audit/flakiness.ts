import { firstLine } from "../../../common/lines.ts";
import { DECAYED, flagged } from "../../../domain/audit.ts";
import type { Grade } from "../../../domain/grade.ts";
import type { AuditCheck } from "../../auditing.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { isSecondRunNote } from "../second-run.ts";
import { resolvesTask } from "./quick-grade.ts";

/** The official grader fails an empty patch without running anything. */
const NO_OP_PATCH = `diff --git a/.untouched b/.untouched
new file mode 100644
--- /dev/null
+++ b/.untouched
@@ -0,0 +1 @@
+Nothing was fixed.
`;

/** Grades `gold` and `none` repeatedly, to flag a flaky or decayed task. A stored result is reused only on the same day. */
export const flakinessCheck: AuditCheck<FixKey, FixSubmission, { repeats: number; day: string }> = {
  name: "steady",
  version: 1,
  needs: "tests",
  lasting: ["flaky"],
  given: ({ method }) => ({ repeats: method.settings.audit.repeats, day: new Date().toISOString().slice(0, 10) }),

  async run(task, tools, { repeats }) {
    await using _builds = tools.testbed.shareBuilds();
    const golds: Grade[] = [];
    while (golds.length < repeats) golds.push(await tools.grade(task, { patch: task.key.patch }));
    const failed = golds.filter(({ score }) => score < 1);
    const missed = failed[0]?.checks.find(({ result }) => result !== "met");
    const goldFails = `The real fix failed in ${failed.length} of ${repeats} runs. ${missed?.label}: ${firstLine(missed?.reason ?? "")}`;
    if (failed.length === repeats) return { flags: flagged(DECAYED, [goldFails]) };

    const noOp = await tools.blobs.put(NO_OP_PATCH);
    let passes = 0;
    for (let run = 0; run < repeats; run++) passes += Number(await resolvesTask(task, noOp, tools));
    const nonePasses = `Without any fix, it was resolved in ${passes} of ${repeats} runs.`;
    const flakyTestNotes = golds.flatMap(({ notes }) => notes.filter(isSecondRunNote));
    return {
      flags: [
        ...flagged(DECAYED, [passes === repeats && nonePasses]),
        ...flagged("flaky", [
          failed.length > 0 && goldFails,
          passes > 0 && passes < repeats && nonePasses,
          ...flakyTestNotes,
        ]),
      ],
    };
  },
};
