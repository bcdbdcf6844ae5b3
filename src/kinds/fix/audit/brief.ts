import { shortened } from "../../../common/words.ts";
import { type Flag, flagged } from "../../../domain/audit.ts";
import type { Task } from "../../../domain/task.ts";
import type { AuditCheck } from "../../auditing.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { splitBrief } from "../new-names.ts";
import { blocksOf, sentencesOf } from "./cleaning/blocks.ts";
import { tellsHow, testedTermsIn } from "./cleaning/how.ts";
import { readSolution, referencesToFix } from "./leaks.ts";
import { describesChange } from "./origin.ts";
import { evidenceOfNoRequest, evidenceOfOpenQuestion, evidenceOfThinBrief } from "./thin.ts";

/** Flags a brief that leaks the fix or says too little. The check needs no clone, but is more exact with one. */
export const briefCheck: AuditCheck<FixKey, FixSubmission> = {
  name: "brief",
  version: 4,
  async run(task, tools) {
    const hasCommit = (await tools.repository.missingCommits([task.base])).length === 0;
    return { flags: await flagsOfBrief(task.brief.prompt, task, tools, hasCommit), isProvisional: !hasCommit };
  },
};

export async function flagsOfBrief(
  prompt: string,
  task: Task<FixKey>,
  tools: Tools,
  hasCommit = true,
): Promise<Flag[]> {
  const { text, names } = splitBrief(prompt);
  const { leaksIn, internals, testWords } = await readSolution(task, tools, hasCommit);
  const isAfterFix = describesChange(task);
  const instructions = (isAfterFix ? blocksOf(text).flatMap(sentencesOf) : [])
    .filter((sentence) => tellsHow(sentence, internals) && testedTermsIn(sentence, testWords).length === 0)
    .map((sentence) => `The brief tells how: "${shortened(sentence, 160)}"`);
  const hasList = names !== "";
  const unsaid = isAfterFix ? evidenceOfNoRequest(text, hasList) : evidenceOfOpenQuestion(text);
  return [
    ...flagged("leaky", [...leaksIn(text), ...referencesToFix(text, task), ...instructions]),
    ...flagged("thin", [...evidenceOfThinBrief(text, hasList), ...unsaid]),
  ];
}
