import { count, percent } from "../../common/words.ts";
import type { Survey } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { paragraphs } from "./text.ts";

/** What each kind of task could be made from, and what stands in the way. */
export function surveyText(survey: Survey, verbose = false): string {
  return paragraphs(prospectsText(survey), verbose && funnelText(survey), ...survey.advice);
}

export function prospectsText({ repository, changes, testFiles, testCommand, kinds }: Survey): string {
  const runner = testCommand ? `, run by ${testCommand}` : "";
  const heading = `${repository} has ${count(changes, "change")} and ${count(testFiles, "test file")}${runner}. Tasks can come from:`;
  return `${heading}\n${columnsText(kinds.map(({ kind, text }) => [kind, text]))}`;
}

function funnelText(survey: Survey): string {
  const { published, syncMerges, broughtIn } = survey;
  const counted = survey.changes - syncMerges + broughtIn;
  const share = (part: number) => percent(part / Math.max(1, counted));
  const funnel = columnsText([
    ["", "here", "", "SWE-bench"],
    ["changes on the main line", survey.changes, "", `about ${published.changes.toLocaleString("en-US")}`],
    ...(syncMerges > 0 ? [[`with what ${count(syncMerges, "sync merge")} brought in`, counted]] : []),
    ["mention a number", survey.mentionNumber, share(survey.mentionNumber)],
    ["resolve an issue", survey.resolveIssue, share(survey.resolveIssue)],
    ["touch tests", survey.touchTests, share(survey.touchTests)],
    [
      "both",
      survey.both,
      share(survey.both),
      `${published.tasks.toLocaleString("en-US")} once run (${percent(published.tasks / published.changes)})`,
    ],
    ["test files", survey.testFiles],
    ["test command", survey.testCommand ?? "none"],
  ]);
  const fields = survey.fields.map(({ name, available, decidesScore, from }) => [
    `${decidesScore ? "*" : " "} ${name}`,
    available ? "yes" : "no",
    from,
  ]);
  const { strictAdvice, advice } = survey;
  return paragraphs(
    `Beside SWE-bench's funnel\n${funnel}`,
    `SWE-bench's rule (--strict) keeps ${count(survey.strictCandidates, "candidate")}.`,
    strictAdvice !== null && !advice.includes(strictAdvice) && strictAdvice,
    `SWE-bench's instance fields (* decides a score)\n${columnsText(fields)}`,
  );
}
