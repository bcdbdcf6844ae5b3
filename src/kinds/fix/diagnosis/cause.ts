import { count, listSome, shortened } from "../../../common/words.ts";
import type { Ending } from "../../../domain/attempt.ts";
import type { Cause } from "../../../domain/diagnosis.ts";
import type { FileDiff } from "../../../repository/diffs/parse-diff.ts";
import { buildErrorIn } from "./build-errors.ts";
import { refusalIn } from "./claims.ts";
import type { Failure } from "./failure.ts";
import { editsNear, sharesFile } from "./places.ts";

const LIMITS: Partial<Record<Ending["how"], string>> = {
  "time-limit": "out-of-time",
  "step-limit": "out-of-steps",
  "cost-limit": "out-of-money",
  "context-limit": "out-of-space",
  "memory-limit": "out-of-space",
  "output-limit": "out-of-space",
};

/** A patch that passes more of the fail-to-pass tests than this has found a right place, wherever the real fix is. */
const MOST_PASSED_ELSEWHERE = 0.75;
const LONGEST_EVIDENCE = 300;

/** The first cause that applies. An earlier one would explain the signs of the later ones too. */
export function causeOf(failure: Failure): Cause {
  const { name, evidence } =
    stopped(failure) ?? unchanged(failure) ?? unbuilt(failure) ?? misplaced(failure) ?? byTests(failure);
  return { name, evidence: shortened(evidence, LONGEST_EVIDENCE) };
}

function stopped({ ending, message, isEmpty }: Failure): Cause | undefined {
  const limit = ending && LIMITS[ending.how];
  if (limit) return { name: limit, evidence: `It was stopped at its ${ending.how.replace("-", " ")}.` };
  if (ending?.how === "refused") return { name: "refused", evidence: "The model refused." };
  const refusal = isEmpty ? refusalIn(message) : undefined;
  return refusal ? { name: "refused", evidence: refusal } : undefined;
}

function unchanged({ grade: { reason }, isEmpty }: Failure): Cause | undefined {
  if (reason === "not-submitted") return { name: "changed-nothing", evidence: "Nothing was submitted." };
  // A saved log can come without its patch.
  const hasNoEffect = reason === "empty-patch" || (isEmpty && reason === "patch-did-not-apply");
  return hasNoEffect ? { name: "changed-nothing", evidence: "It left no edit." } : undefined;
}

function unbuilt(failure: Failure): Cause | undefined {
  const evidence = failure.grade.reason === "patch-did-not-apply" ? "Its patch does not apply." : buildErrorIn(failure);
  return evidence ? { name: "does-not-build", evidence } : undefined;
}

function misplaced({ key, grade, isEmpty, submitted, reference }: Failure): Cause | undefined {
  const { fixed = 0 } = grade.counts;
  if (isEmpty || fixed > MOST_PASSED_ELSEWHERE * key.failToPass.length) return undefined;
  const name = "wrong-place";
  if (submitted.length === 0) return { name, evidence: "It changed only tests." };
  if (editsNear(submitted, reference)) return undefined;
  if (sharesFile(submitted, reference))
    return fixed > 0 ? undefined : { name, evidence: "It changed a file of the real fix, but another part of it." };
  const pathsOf = (files: FileDiff[]) => listSome(files.map(({ path }) => path));
  return { name, evidence: `It changed ${pathsOf(submitted)}, and the real fix changes ${pathsOf(reference)}.` };
}

function byTests({ key, grade }: Failure): Cause {
  const { fixed = 0, kept = 0, passToPass = key.passToPass.length } = grade.counts;
  const unfixed = key.failToPass.length - fixed;
  const broken = passToPass - kept;
  const passed = `It passes ${fixed} of ${count(key.failToPass.length, "fail-to-pass test")}`;
  if (broken > unfixed)
    return { name: "broke-something", evidence: `${passed}, and breaks ${count(broken, "test")} that passed before.` };
  if (unfixed === 0) return { name: "broke-something", evidence: `${passed}, but the run as a whole fails.` };
  return { name: "partly-fixed", evidence: `${passed}.` };
}
