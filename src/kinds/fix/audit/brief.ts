import { type Flag, flagged } from "../../../domain/audit.ts";
import type { Task } from "../../../domain/task.ts";
import type { AuditCheck } from "../../auditing.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { splitBrief } from "../new-names.ts";
import { leakedLines, referencesToFix } from "./leaks.ts";
import { evidenceOfThinBrief } from "./thin.ts";

/** Flags a brief that leaks the fix or says too little. The check needs no clone, but is more exact with one. */
export const briefCheck: AuditCheck<FixKey, FixSubmission> = {
  name: "brief",
  version: 2,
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
  return [
    ...flagged("leaky", [...(await leakedLines(text, task, tools, hasCommit)), ...referencesToFix(text, task)]),
    ...flagged("thin", evidenceOfThinBrief(text, names !== "")),
  ];
}
