import { z } from "zod";
import { Fault } from "../../../../domain/errors.ts";
import { Drop } from "../../../../execution/validation/drop.ts";
import { findEnvironment } from "../../../../execution/validation/find-environment.ts";
import { inspectChange } from "../../../../execution/validation/inspect-change.ts";
import { TestedChange } from "../../../../execution/validation/tested-changes.ts";
import { prepareValidation, type ValidationContext } from "../../../../execution/validation/validation-context.ts";
import { isCode } from "../../../../repository/code/normalize.ts";
import { classifyEdits } from "../../../../repository/diffs/code-edits.ts";
import { fileText, readDiff } from "../../../../repository/diffs/read-diff.ts";
import { tryGit } from "../../../../repository/git.ts";
import { TreeEditor } from "../../../../repository/trees/tree-editor.ts";
import type { Step } from "../../../kind.ts";
import { CodeLocation } from "../../key.ts";
import { placeOfEdit } from "../../places.ts";
import { type BisectedChange, bisect } from "./bisect.ts";
import { failureTypeOf, Probe } from "./probe.ts";

const LinkSchema = z.object({ change: z.string(), base: z.string() });
const Input = TestedChange.extend({ suspects: z.array(LinkSchema), earlier: z.array(LinkSchema) });

const Result = z.discriminatedUnion("outcome", [
  /** `places` are the edits that the failure depends on, or with `isWide` all that it may. */
  z.object({
    outcome: z.literal("proved"),
    culprit: z.string(),
    tests: z.array(z.string()),
    places: z.array(CodeLocation),
    isWide: z.boolean(),
  }),
  /** The tests fail before the first suspect just as they do before the fix. */
  z.object({ outcome: z.literal("older") }),
  /** The tests once passed, and began to fail with one of `doubted`. `isCleared`: they still pass after the first suspect. */
  z.object({ outcome: z.literal("unsure"), doubted: z.array(z.string()), isCleared: z.boolean() }),
  z.object({ outcome: z.literal("open"), why: z.string(), isLost: z.boolean() }),
]);
export type Regression = z.infer<typeof Result>;

const MAX_UNDONE = 12;

/** Looks for the change that made a fix's test fail. */
export const regressionStep: Step<z.infer<typeof Input>, Regression> = {
  name: "regression",
  version: 3,
  input: Input,
  result: Result,
  isSettled: (result) => result.outcome !== "open" || !result.isLost,
  async do({ suspects, earlier, ...fix }, tools) {
    await using editor = await TreeEditor.open(tools.repository);
    try {
      const found = await inspectChange(fix, tools);
      const search = await prepareValidation(fix, found, editor, tools);
      const probe = new Probe(search, await findEnvironment(search));
      const hints = suspects.map(({ base }) => base);
      const located = await bisect(probe, tools.repository, { tip: fix.base, changes: earlier, hints });
      const tests = located ? await confirmedTests(probe, fix.base, located.culprit, located.tests) : [];
      if (located && tests.length > 0) {
        const { change } = located.culprit;
        const isBlamed = suspects.some((suspect) => suspect.change === change);
        return {
          outcome: "proved",
          culprit: change,
          tests,
          ...(await faultyEdits(probe, search, located.culprit, isBlamed ? [] : tests)),
        };
      }
      if (located) {
        const { culprit, next } = located;
        const args = ["merge-base", "--is-ancestor", suspects[0]?.change ?? culprit.base, culprit.base];
        const doubted = [culprit, ...next].map(({ change }) => change);
        return { outcome: "unsure", doubted, isCleared: (await tryGit(args, tools.repository.options)).ok };
      }
      if (suspects[0] && (await failsAlike(probe, fix.base, suspects[0].base))) return { outcome: "older" };
      return { outcome: "open", why: "Its test passes on no earlier change that was tried.", isLost: false };
    } catch (error) {
      if (!(error instanceof Drop)) throw error;
      if (error.reason === "install-failed")
        throw new Fault(error.reason, error.message, { log: error.log, retry: false });
      return { outcome: "open", why: error.message, isLost: error.cause === "environment" };
    }
  },
};

/** The tests that pass before the change and fail after it in a second run too, and fail as they do before the fix. */
async function confirmedTests(
  probe: Probe,
  beforeFix: string,
  { change, base }: BisectedChange,
  tests: string[],
): Promise<string[]> {
  const reproduced: string[] = [];
  const passing = await probe.passing(base, 2);
  for (const test of tests.filter((id) => passing.includes(id))) {
    const failures = [
      await probe.failure(change, test),
      await probe.failure(change, test, 2),
      await probe.failure(beforeFix, test),
    ];
    if (!failures.includes(undefined) && new Set(failures.map((failure = "") => failureTypeOf(failure))).size === 1)
      reproduced.push(test);
  }
  return reproduced;
}

async function failsAlike(probe: Probe, a: string, b: string): Promise<boolean> {
  for (const test of probe.targets) {
    const failure = await probe.failure(a, test);
    if (!failure || failure !== (await probe.failure(b, test))) return false;
  }
  return true;
}

/** Undoes the change's edits one at a time, to see which the tests' failure depends on. With no tests, it runs nothing. */
async function faultyEdits(
  probe: Probe,
  { repository, inspection: found, prepared: subject }: ValidationContext,
  { base, change }: BisectedChange,
  tests: string[],
) {
  const { options } = repository;
  const files = (await readDiff(options, base, change, { context: 0 })).filter(
    ({ path }) => isCode(path) && !found.isJudging(path),
  );
  const weighed = await Promise.all(files.slice(0, 100).map((file) => classifyEdits(options, base, change, file)));
  const all = weighed.flatMap(({ path, edits }) => edits.flatMap((edit) => (edit.isCosmetic ? [] : { path, edit })));
  const near = all.filter(({ path }) => found.source.includes(path));
  const needed: typeof all = [];
  const toUndo = tests.length > 0 && all.length > 1 ? [...new Set([...near, ...all])].slice(0, MAX_UNDONE) : [];
  for (const suspect of toUndo) {
    const { newLine, added, removed } = suspect.edit;
    const text = await fileText(options, change, suspect.path);
    const undone = text.split("\n").toSpliced(newLine - 1, added.length, ...removed);
    const passing = await probe.passing(await subject.editor.write(change, suspect.path, undone.join("\n")));
    if (tests.some((test) => passing.includes(test))) needed.push(suspect);
  }
  const chosen = [needed, near, all].find(({ length }) => length > 0) ?? [];
  return {
    places: chosen.map(({ path, edit }) => placeOfEdit(path, edit)),
    isWide: needed.length === 0 && chosen.length > 1,
  };
}
