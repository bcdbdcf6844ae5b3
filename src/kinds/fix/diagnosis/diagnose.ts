import { sum } from "../../../domain/metric.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { type FileDiff, parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { type TestFileOverrides, testFileMatcher } from "../../../repository/history/test-files.ts";
import type { Diagnose } from "../../diagnosing.ts";
import { type FixKey, FixSubmission, ProvedKey } from "../key.ts";
import { causeOf } from "./cause.ts";
import { falseClaimIn } from "./claims.ts";
import { lastMessage, ranTests } from "./conduct.ts";

const USUAL_TESTS: TestFileOverrides = { include: [], exclude: [] };

/** Reads only what every fix task and grade has, so it serves mined and imported tasks alike. */
export const diagnose: Diagnose<FixKey> = async ({ key }, { grade, submission, ending, events }, blobs) => {
  const read = async (blob: string | null | undefined) => (blob ? `${await blobs.get(blob)}` : "");
  const isTest = testFileMatcher(ProvedKey.shape.testFiles.safeParse(key.testFiles).data ?? USUAL_TESTS);
  const patch = await read(FixSubmission.safeParse(submission).data?.patch);
  const submitted = parseDiff(withGitHeaders(patch)).filter(({ path }) => !isTest(path));
  const reference = parseDiff(withGitHeaders(await read(key.patch))).filter(({ path }) => !isTest(path));
  const diagnosis = {
    cause: null,
    size: { submitted: linesOfCode(submitted), reference: linesOfCode(reference) },
    ranTests: ranTests(events),
  };
  if (grade.score === 1) return { ...grade, diagnosis };

  const message = lastMessage(events);
  const log = await read(grade.log);
  const isEmpty = patch.trim() === "";
  const cause = causeOf({ key, grade, log, ending, message, isEmpty, submitted, reference, isTest });
  const claim = falseClaimIn(message, grade);
  const marks = [...(grade.marks ?? []), ...(claim ? [{ name: "claimed-success", evidence: claim }] : [])];
  return { ...grade, marks, diagnosis: { ...diagnosis, cause } };
};

function linesOfCode(files: FileDiff[]): number {
  const hunks = files.flatMap(({ path, hunks }) => (isCode(path) ? hunks : []));
  return sum(hunks.map(({ lines }) => lines.filter((line) => /^[-+]\s*\S/.test(line)).length));
}

/** A prediction may be a plain unified diff. */
function withGitHeaders(patch: string): string {
  if (/^diff --git /m.test(patch)) return patch;
  return patch.replace(/^--- (?:a\/)?([^\t\r\n]+).*\r?\n\+\+\+ (?:b\/)?([^\t\r\n]+)/gm, (header, from, to) => {
    const path = to === "/dev/null" ? from : to;
    return `diff --git a/${path} b/${path}\n${header}`;
  });
}
