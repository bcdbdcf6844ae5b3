import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { hashBytes } from "../../../common/hash.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Grade } from "../../../domain/grade.ts";
import { named } from "../../../domain/named.ts";
import { Judge } from "../../../domain/run.ts";
import { Task } from "../../../domain/task.ts";
import type { Tools } from "../../../kinds/kind.ts";
import { Repository } from "../../../repository/repository.ts";
import { Rules } from "../../swe-bench/key.ts";
import { MARKERS } from "../../swe-bench/logs/read-log.ts";
import { gradeOf, verdictOn } from "../../swe-bench/verdict.ts";
import { START } from "../layout.ts";
import { httpJudge } from "./http-judge.ts";
import { JUDGED_KINDS } from "./judged-kinds.ts";

/** What a verifier is given: the rules for a log, or a task whose answer its kind's grader reads. */
export const VerifierKey = z.union([
  z.object({ id: z.string(), rules: Rules, isMined: z.boolean() }),
  z.object({ task: Task, judge: Judge, blobs: z.array(z.string()) }),
]);
export type VerifierKey = z.infer<typeof VerifierKey>;

/** Grades what is in the file `submission`, and writes Harbor's reward. Where it cannot tell, it throws and writes none. */
export async function verify(keyFile: string, submission: string, checkout: string, output: string): Promise<void> {
  const key = VerifierKey.parse(JSON.parse(await readFile(keyFile, "utf8")));
  const text = existsSync(submission) ? await readFile(submission, "utf8") : null;
  const grade = "rules" in key ? gradeLog(key, text ?? "") : await judgeAnswer(key, text, checkout);
  await mkdir(output, { recursive: true });
  await writeFile(join(output, "grade.json"), JSON.stringify(grade, null, 2));
  await writeFile(join(output, "reward.json"), JSON.stringify({ reward: grade.score }));
}

function gradeLog({ id, rules, isMined }: Extract<VerifierKey, { rules: unknown }>, log: string): Grade {
  const verdict = verdictOn(log, id, rules);
  // Our helper prints a result whatever the submission does.
  if (!log.includes(MARKERS.start) || (isMined && verdict.statuses.size === 0))
    throw new Fault("no-log", "The tests were not run, so there is no reward.", { log });
  return gradeOf(verdict, rules, null);
}

function judgeAnswer(
  { task, judge, blobs }: Extract<VerifierKey, { judge: unknown }>,
  text: string | null,
  checkout: string,
): Promise<Grade> {
  const tools = {
    repository: new Repository(join(checkout, ".git")),
    blobs: { get: async (hash: string) => Buffer.from(blobs.find((blob) => hashBytes(blob) === hash) ?? "") },
    model: httpJudge,
  } as unknown as Tools;
  const { graders, submissionOf } = named(JUDGED_KINDS, task.kind, "kind");
  return named(graders, judge.grader, "grader").grade({ ...task, base: START }, submissionOf(text), tools, judge);
}
