import { shortened } from "../../../common/words.ts";
import type { CheckResult } from "../../../domain/assessment.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Task } from "../../../domain/task.ts";
import { filesByRunner } from "../../../execution/runners/select-files.ts";
import { mixedFiles } from "../../../repository/history/inline-tests.ts";
import type { Author } from "../../assessing.ts";
import type { Tools } from "../../kind.ts";
import { type FixKey, ProvedKey, UNTESTED } from "../key.ts";
import { agentInstructionsIn, demandForTests } from "./guidelines.ts";
import { addedLines, findingAt, type Patch, resultOf, type TaskUnderCheck } from "./patch.ts";
import { testCasesIn } from "./test-cases.ts";

const NAME = "own-tests";

/** Where the agent was told to write tests, and in what words. */
async function whereTold({ brief, base, real }: TaskUnderCheck, author: Author): Promise<string | undefined> {
  const near = real.files.map(({ path }) => path);
  const files = author.hasWorkspace ? await agentInstructionsIn(base.tree, near, author.files) : [];
  for (const { path, text } of [{ path: "The brief", text: brief }, ...files]) {
    const sentence = demandForTests(text);
    if (sentence) return `${path} says: "${shortened(sentence, 160)}"`;
  }
  return undefined;
}

/** Where tests are expected, one of the patch's own must fail on the base commit and pass with the patch. */
export async function checkOwnTests(
  patch: Patch,
  subject: TaskUnderCheck,
  { task, author, tools }: { task: Task<FixKey>; author: Author; tools: Tools },
): Promise<CheckResult> {
  const { editor, base, isTest } = subject;
  if (task.tags.includes(UNTESTED)) return resultOf(NAME, "not-counted", "The real change has no test.");
  const told = await whereTold(subject, author);
  if (!told) return resultOf(NAME, "not-counted", "The agent was not told to write tests.");

  const edited = patch.files.filter((file) => isTest(file.path) && addedLines(file).length > 0);
  const paths = edited.map(({ path }) => path);
  const inline = await mixedFiles(
    base.tree,
    patch.tree,
    patch.files.map(({ path }) => path),
  );
  if (Object.keys(inline).length > 0) return resultOf(NAME, "not-run", "Its tests are inside the source files.");
  const [first] = edited;
  if (!first) return resultOf(NAME, "failed", `It adds no test. ${told}`);

  const plan = ProvedKey.shape.plan.safeParse(task.key.plan).data;
  const { environment } = task;
  if (!plan || !environment) return resultOf(NAME, "not-run", "This task has no runner for other tests than its own.");
  const runnable = filesByRunner(plan.invocations, paths).flatMap(([, files]) => files);
  for (const { path, after } of runnable.length === 0 ? edited : []) {
    if ((await testCasesIn(path, after))?.length)
      return resultOf(NAME, "not-run", `The task's runner does not take ${path}.`);
  }

  // A new sample or fixture is read by the tests that there are.
  const hasSamples = paths.some((path) => !runnable.includes(path));
  const files = [...new Set([...runnable, ...(hasSamples ? plan.files : [])])];
  const run = (treeish: string, tree = patch.tree) =>
    tools.testbed.test(editor, treeish, environment, { ...plan, files: files.filter((path) => tree.has(path)) });
  const withPatch = await run(patch.treeish);
  const withoutFix = await run(await editor.graft(base.treeish, patch.treeish, isTest));
  const proofs = withPatch.withStatus("passed").filter((id) => !withoutFix.passed(id));
  if (proofs.length > 0)
    return resultOf(NAME, "passed", `${proofs[0]} fails on the base commit and passes with the patch.`);

  // The test that would have shown it may be one that was never reached.
  if (withPatch.cutShort) throw new Fault("tests-cut-short", withPatch.cutShort);

  const [problem] = withPatch.problems();
  const text = `None of its tests fails on the base commit and passes with the patch.${problem ? ` With it, ${shortened(problem, 200)}` : ""}`;
  return resultOf(NAME, "failed", told, [findingAt(first.path, addedLines(first)[0]?.line ?? 0, text)]);
}
