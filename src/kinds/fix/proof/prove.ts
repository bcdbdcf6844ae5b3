import type { Dropped } from "../../../core/dropped.ts";
import { named } from "../../../core/named.ts";
import { detectTests } from "../../../execution/detect-tests.ts";
import { filesOfRunner } from "../../../execution/runners/select-files.ts";
import { literalGlob, testFileMatcher } from "../../../repository/history/test-files.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../../kind.ts";
import { changelogEntry } from "../brief/changelog.ts";
import { describeChange, withNewNames } from "../brief/describe-change.ts";
import { newNames } from "../brief/new-names.ts";
import type { FixCandidate } from "../candidates.ts";
import { judgingFiles, withHiddenTests } from "../hidden-tests.ts";
import type { FixKey } from "../key.ts";
import { confirm } from "./confirm.ts";
import { Drop } from "./drop.ts";
import { findEnvironment } from "./find-environment.ts";
import { editsOf, splitChange } from "./split-change.ts";
import { affectedTests, supportAmongSource } from "./test-support.ts";

/** Makes a task of a candidate, or says why it gives none. */
export async function prove(
  candidate: FixCandidate,
  tools: Tools,
): Promise<{ task: Proved<FixKey> } | { dropped: Dropped }> {
  try {
    return { task: await makeTask(candidate, tools) };
  } catch (error) {
    if (!(error instanceof Drop)) throw error;
    const { reason, message, cause } = error;
    const log = await tools.blobs.put(error.log || `${message}\nChanged files:\n${candidate.paths.join("\n")}\n`);
    const { change, subject } = candidate;
    return { dropped: { change, subject, reason, message, cause, retry: reason === "install-failed", log } };
  }
}

async function makeTask(candidate: FixCandidate, tools: Tools): Promise<Proved<FixKey>> {
  const { repository, blobs, testbed } = tools;
  const { id, change, base, date, paths, settings } = candidate;
  const [baseTree, fixed] = [await repository.tree(base), await repository.tree(change)];
  const isUsualTest = testFileMatcher(settings.tests);
  const support = await supportAmongSource(
    repository,
    change,
    paths.filter((path) => !isUsualTest(path)),
    isUsualTest,
  );
  const testFiles = {
    include: [...settings.tests.include, ...support.map(literalGlob)],
    exclude: settings.tests.exclude,
  };
  const isTest = testFileMatcher(testFiles);
  const [tests, source] = [
    paths.filter((path) => isTest(path) && fixed.has(path)),
    paths.filter((path) => !isTest(path)),
  ];
  if (tests.length === 0) throw new Drop("no-runnable-test", "The change only removes test files.");

  const description = describeChange(candidate.messages, await changelogEntry(baseTree, fixed, paths));
  if (!description) throw new Drop("no-brief", "Neither its messages nor a changelog say what the change does.");

  const everything = { tests: fixed.paths.filter(isTest), source };
  const setup =
    (await detectTests(testbed, fixed, { tests, source }, settings)) ??
    (await detectTests(testbed, fixed, everything, settings));
  if (!setup)
    throw new Drop("no-runner", "No supported test runner was found. Set tests.command to one that writes JUnit XML.");
  const { ecosystem, invocation } = setup;
  const isJudging = judgingFiles(testFiles, invocation);
  if (paths.every(isJudging))
    throw new Drop("no-source-change", "The change touches only tests and their runner's settings.");

  const suite = filesOfRunner(invocation, everything.tests);
  const touched = await affectedTests(repository, change, tests, suite);
  if (suite.length === 0)
    throw new Drop("no-runnable-test", `None of the test files is one that ${invocation.runner} runs.`);

  await using editor = await TreeEditor.open(repository);
  const judge = { ecosystem, runner: named(testbed.runners, invocation.runner, "runner"), invocation, testFiles };
  const trees = { after: change, before: await withHiddenTests(editor, { submitted: base, trusted: change }, judge) };
  const search = { candidate, repository, setup, subject: { testbed, editor, trees, isJudging } };
  // Where no test can be tied to what changed, any of them may show the fix.
  const trial = await findEnvironment({ ...search, files: touched.length > 0 ? touched : suite }).catch(
    (error: unknown) => {
      if (!(error instanceof Drop) || error.reason !== "no-runnable-test" || [0, suite.length].includes(touched.length))
        throw error;
      return findEnvironment({ ...search, files: suite });
    },
  );
  for (let round = 1; round < settings.proof.repeats; round++) {
    await trial.run("after");
    await trial.run("before");
  }
  if (trial.lists().failToPass.length > 0) await trial.widen(suite, settings.proof.quickSuiteSeconds);

  const patches = await splitChange(editor, base, change, isJudging);
  const names = await newNames({ repository, baseCommit: base, base: baseTree, fixed, source, tests });
  const covered = new Set(trial.evidence.after.flatMap((run) => run.files));
  const tags = [
    ...description.sources.map((from) => `brief:${from}`),
    ...(names.length > 0 ? ["new-names"] : []),
    ...(candidate.resolvesIssue ? ["resolves-issue"] : []),
    `runner:${invocation.runner}`,
    `guards:${suite.every((file) => covered.has(file)) ? "suite" : "touched"}`,
  ];
  const key = {
    patch: await blobs.put(patches.patch),
    testPatch: await blobs.put(patches.testPatch),
    edits: editsOf(patches),
    subject: candidate.subject,
    testFiles,
  };
  const brief = { prompt: withNewNames(description.text, names) };
  return await confirm(
    { id, change, base, date, brief, tags, flags: [], environment: trial.environment, grader: "tests", key },
    trial,
    tools,
  );
}
