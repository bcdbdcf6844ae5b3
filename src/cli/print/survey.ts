import { count, percent } from "../../common/words.ts";
import type { Survey } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { paragraphs } from "./text.ts";

export function surveyText(survey: Survey, withFields = true): string {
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
  return paragraphs(
    `${survey.repository}: SWE-bench's funnel\n${funnel}`,
    `${count(survey.candidates, "candidate")}: changes to both source and tests. SWE-bench's rule (--strict) keeps ${survey.strictCandidates}.`,
    withFields && `Instance fields (* decides a score)\n${columnsText(fields)}`,
    ...survey.advice,
  );
}
