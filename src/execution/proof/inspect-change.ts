import { named } from "../../core/named.ts";
import { literalGlob, type TestFileOverrides, testFileMatcher } from "../../repository/history/test-files.ts";
import type { Repository } from "../../repository/repository.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { detectTests, type TestSetup } from "../detect-tests.ts";
import type { Runner } from "../runners/runner.ts";
import { filesOfRunner } from "../runners/select-files.ts";
import type { Testbed } from "../testbed.ts";
import { Drop } from "./drop.ts";
import { judgingFiles } from "./hidden-tests.ts";
import { affectedTests, supportAmongSource } from "./test-support.ts";
import type { TestedChange } from "./tested-changes.ts";

export interface Place {
  repository: Repository;
  testbed: Testbed;
}

/** What can be told of a change without running it. */
export interface Inspection extends TestSetup {
  runner: Runner;
  base: Tree;
  fixed: Tree;
  /** The changed paths, less the tests that were removed. */
  source: string[];
  tests: string[];
  testFiles: TestFileOverrides;
  isJudging: (path: string) => boolean;
  /** Every file that the runner takes, and those of them that the change bears on. */
  suite: string[];
  affected: string[];
}

export async function inspectChange(candidate: TestedChange, { repository, testbed }: Place): Promise<Inspection> {
  const { change, paths, settings } = candidate;
  const [base, fixed] = [await repository.tree(candidate.base), await repository.tree(change)];
  const { include, exclude } = settings.tests;
  const isUsualTest = testFileMatcher({ include, exclude });
  const amongSource = paths.filter((path) => !isUsualTest(path));
  const support = await supportAmongSource(repository, change, amongSource, isUsualTest);
  const testFiles = { include: [...include, ...support.map(literalGlob)], exclude };
  const isTest = testFileMatcher(testFiles);

  const source = paths.filter((path) => !isTest(path));
  const tests = paths.filter((path) => isTest(path) && fixed.has(path));
  if (tests.length === 0) throw new Drop("no-runnable-test", "The change only removes test files.");

  const allTests = fixed.paths.filter(isTest);
  const detect = (files: string[]) => detectTests(testbed, fixed, { tests: files, source }, settings);
  const setup = (await detect(tests)) ?? (await detect(allTests));
  if (!setup) {
    throw new Drop("no-runner", "No supported test runner was found. Set tests.command to one that writes JUnit XML.");
  }
  const isJudging = judgingFiles(testFiles, setup.invocation);
  if (paths.every(isJudging)) {
    throw new Drop("no-source-change", "The change touches only tests and their runner's settings.");
  }
  const suite = filesOfRunner(setup.invocation, allTests);
  if (suite.length === 0) {
    const message = `None of the test files is one that ${setup.invocation.runner} is known to run. List them in tests.files.`;
    throw new Drop("no-runner", message);
  }
  const affected = await affectedTests(repository, change, tests, suite);
  const runner = named(testbed.runners, setup.invocation.runner, "runner");
  return { ...setup, runner, base, fixed, source, tests, testFiles, isJudging, suite, affected };
}
