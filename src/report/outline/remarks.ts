import { tally } from "../../common/grouping.ts";
import { count, dollars, percent, shortened } from "../../common/words.ts";
import type { RunReport } from "../document.ts";
import { costCaveats, costRemarks } from "./costs.ts";

/** What a reader should know of one run beside its figures. */
export function remarksOn(run: RunReport, explainMisses: boolean): { title: string; lines: string[] } {
  const { label, attempts, judgeCost } = run;
  const lines = costRemarks(run);
  if (judgeCost !== 0)
    lines.push(
      `Judging it cost ${judgeCost === null ? "an unknown amount" : dollars(judgeCost)}, which is no part of its own cost.`,
    );
  const failed = attempts.filter(({ score }) => score !== null && score < 1);
  if (explainMisses && failed.length > 0)
    lines.push(`Not solved: ${tallyText(failed.map(({ cause, reason }) => cause?.name ?? reason))}.`);
  return { title: label, lines: [...lines, ...doubtsAbout(run, 3)] };
}

/** What limits the trust in one run's figures, with the `most` frequent of its attempts' messages. */
export function doubtsAbout(run: RunReport, most: number): string[] {
  const { attempts, errors, unscored, bounds, isolation, hosts } = run;
  const lines = costCaveats(run);
  if (!run.isRepresentative)
    lines.push("Its score is not representative: it stopped among the tasks on which earlier runs disagreed.");
  if (hosts.length > 0) lines.push(`It could reach ${hosts.join(", ")}.`);
  const endings = tally(
    attempts.flatMap(({ ending, warnings }) => [...warnings, ...(ending?.detail ? [ending.detail] : [])]),
  );
  lines.push(...endings.slice(0, most).map(([detail, number]) => `${number} × ${shortened(detail, 200)}`));
  if (!run.model && attempts.every(({ ending, reason }) => ending?.how === "failed" && reason === "empty-patch")) {
    const hint =
      isolation === "sandbox" ? " The sandbox has no network, and shows only what --mount and --env give it." : "";
    lines.push(`It failed without an edit every time, so this may measure its setup.${hint} --fresh runs it again.`);
  }
  if (errors + unscored > 0) {
    const left = [errors > 0 && count(errors, "error"), unscored > 0 && count(unscored, "unscored attempt")]
      .filter(Boolean)
      .join(" and ");
    const range = bounds ? `; with them it would be from ${percent(bounds.low)} to ${percent(bounds.high)}` : "";
    lines.push(`${left}, left out of the score${range}. Running again retries them.`);
    const messages = tally(attempts.flatMap(({ message, reason }) => (reason === "set-aside" ? [] : (message ?? []))));
    lines.push(...messages.slice(0, most).map(([message, number]) => `${number} × ${shortened(message, 300)}`));
  }
  const marks = attempts.flatMap((attempt) => attempt.marks.map(({ name }) => name));
  if (marks.length > 0) lines.push(`Attempts to look at: ${tallyText(marks)}. These marks change no score.`);
  if (run.overruled > 0) lines.push(`People overruled the judge on ${count(run.overruled, "attempt")}.`);
  return lines;
}

function tallyText(names: string[]): string {
  const counted = tally(names).map(([name, number]) => `${number} ${name}`);
  return counted.join(", ");
}
