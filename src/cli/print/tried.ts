import { percent } from "../../common/words.ts";
import { CONTROLS, isControl } from "../../domain/run.ts";
import type { Tried } from "../../index.ts";
import { knownScore } from "../../report/cells.ts";
import { doubtsAbout } from "../../report/outline/remarks.ts";
import { CONTROLS_NOTE } from "../../report/outline/run-tables.ts";
import { columnsText } from "../../report/text.ts";
import { spendingText } from "./costs.ts";
import { planText } from "./plan.ts";
import { reportText } from "./report.ts";
import { shortYieldText, yieldText } from "./tasks.ts";
import { paragraphs } from "./text.ts";

/** What `try` built, and how the controls and any agents did on it. */
export function triedText(tried: Tried, verbose = false): string {
  const { built, benchmarks, plan } = tried;
  const hasAgents = benchmarks.some(({ runs }) => runs.some(({ scaffold }) => !isControl(scaffold)));
  return paragraphs(
    verbose ? paragraphs(...built.map(yieldText)) : built.map(shortYieldText).join("\n"),
    verbose || hasAgents ? reportText(tried, verbose) : controlsText(tried),
    spendingText(tried),
    plan && planText(plan),
  );
}

/** One table for all benchmarks, since there is no verdict to give. */
function controlsText({ benchmarks }: Tried): string {
  if (benchmarks.length === 0) return "";
  const rows = benchmarks.map(({ name, tasks, metric, runs }) => {
    const scores = CONTROLS.map((control) => {
      const run = runs.find(({ scaffold }) => scaffold === control);
      const score = run ? knownScore(run, metric) : null;
      return score === null ? "-" : percent(score);
    });
    return [name, String(tasks), metric, ...scores];
  });
  const doubts = benchmarks.flatMap(({ name, runs }) =>
    runs.flatMap((run) => doubtsAbout(run, 1).map((line) => `${run.label} on ${name}: ${line}`)),
  );
  return [
    `Two controls check the tasks: ${CONTROLS_NOTE}`,
    columnsText([["benchmark", "tasks", "metric", ...CONTROLS], ...rows]),
    "On sound tasks gold scores 100% and none 0%. No agent has run yet.",
    ...doubts,
  ].join("\n");
}
