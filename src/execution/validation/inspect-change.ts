import { posix } from "node:path";
import { folderOf, foldersAbove, fromFolder, inFolder, isUnder } from "../../common/folders.ts";
import { literalGlob } from "../../common/globs.ts";
import { isProductCode } from "../../repository/code/product-code.ts";
import { mixedFiles } from "../../repository/history/inline-tests.ts";
import { isNamedAsTest, type TestFileOverrides, testFileMatcher } from "../../repository/history/test-files.ts";
import type { Repository } from "../../repository/repository.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { detectTests, type TestedProject } from "../runners/detect-tests.ts";
import type { Testbed } from "../workspace/testbed.ts";
import { Drop } from "./drop.ts";
import { type GradingFiles, gradingFilesOf } from "./hidden-tests.ts";
import { pathsOfSamples, readSamples, type Samples, sampleGlobs } from "./samples/samples.ts";
import { affectedTests, loadsAny, supportAmongSource } from "./test-support.ts";
import { isInScope, type TestedChange } from "./tested-changes.ts";

export interface ValidationTools {
  repository: Repository;
  testbed: Testbed;
}

export interface TouchedProject extends TestedProject {
  /** The files of its suite that the change affects. */
  affected: string[];
  /** The change edits this project's code as well as its tests. */
  holdsFix: boolean;
}

/** What is known about a change without running it. */
export interface Inspection extends GradingFiles {
  base: Tree;
  fixed: Tree;
  /** The name of `fixed` in git. */
  treeish: string;
  /** The changed paths, without the tests that were removed. A file that holds source and tests is in both lists. */
  source: string[];
  tests: string[];
  /** The changed tests, with the tests that read a changed sample in place of that sample. */
  relevantTests: string[];
  testFiles: TestFileOverrides;
  /** The projects to validate, the most affected first. */
  projects: TouchedProject[];
  /** The projects whose code and tests both changed, whether or not they are validated. */
  fixedProjects: TouchedProject[];
  /** It changes both code and tests in a language that none of its runners is for. */
  hasForeignFix: boolean;
}

/** Each project takes an install and runs of its own. */
const MOST_PROJECTS = 4;

/**
 * `change` is the tree with the fix and its tests. Without `confirmed`, only the samples that are beyond doubt count.
 */
export async function inspectChange(
  candidate: TestedChange,
  { repository, testbed }: ValidationTools,
  change = candidate.change,
  confirmed?: Samples,
): Promise<Inspection> {
  const { paths, settings } = candidate;
  const base = await repository.tree(candidate.base);
  const fixed = await repository.tree(change);
  const samples = confirmed ?? (await readSamples(fixed, paths, settings.tests));
  const changedSamples = samples.changed.filter(({ doubt }) => confirmed || !doubt);
  const samplePaths = new Set(pathsOfSamples(changedSamples, samples.unchanged));
  const { include } = settings.tests;
  const exclude = [...settings.tests.exclude, ...samples.productData.map(literalGlob)];
  const isUsualTest = testFileMatcher({ include, exclude });
  const amongSource = paths.filter((path) => !isUsualTest(path));
  const support = await supportAmongSource(repository, change, amongSource, isUsualTest);
  for (const ecosystem of testbed.ecosystems)
    if (paths.some((path) => ecosystem.extensions.test(path)))
      support.push(...((await ecosystem.testOnlyFiles?.(fixed)) ?? []).filter((path) => !isUsualTest(path)));
  const globs = [...support.map(literalGlob), ...sampleGlobs([...samplePaths], [...fixed.paths, ...paths])];
  const testFiles = { include: [...include, ...globs], exclude };
  const isTest = testFileMatcher(testFiles);

  const others = paths.filter((path) => !isTest(path));
  const mixed = await mixedFiles(base, fixed, others);
  const source = others.filter((path) => mixed[path] !== "tests");
  const tests = paths.filter((path) => (isTest(path) || path in mixed) && fixed.has(path));
  // A sample says nothing about runners, even if it is code. The tests that read it take its place.
  const isNotSample = (path: string) => !samplePaths.has(path);
  const concerning = [...new Set([...tests.filter(isNotSample), ...changedSamples.flatMap(({ readers }) => readers)])];
  if (concerning.length === 0) {
    const message = paths.some(isTest)
      ? "The change only removes test files."
      : "No test reads a file that it changes.";
    throw new Drop("no-runnable-test", message);
  }

  const inScope = (files: string[]) => files.filter((path) => isInScope(path, settings.paths));
  const allTests = inScope(fixed.paths.filter(isTest).filter(isNotSample));
  const detect = (files: string[]) =>
    detectTests(testbed, fixed, { tests: inScope(files), source: inScope(source), allTests }, settings);
  let detected = await detect(concerning);
  if (detected.every(({ suite }) => suite.length === 0)) detected = await detect(allTests);
  if (detected.length === 0) {
    throw new Drop("no-runner", "No supported test runner was found.", {
      cure: "Set tests.command to a command that runs them.",
    });
  }

  const touched: TouchedProject[] = [];
  for (const project of detected.filter(({ suite }) => suite.length > 0)) {
    const affected = await affectedIn(project, inScope(concerning), repository, change);
    const isEdited = affected.length > 0 && (await ownsAny(project, fixed, inScope(concerning)));
    const code = inScope(source).filter(
      (path) => project.ecosystem.extensions.test(path) && isProductCode(fromFolder(project.root, path)),
    );
    touched.push({ ...project, affected, holdsFix: isEdited && (await ownsAny(project, fixed, code)) });
  }
  const affectedProjects = touched.filter(({ affected }) => affected.length > 0);
  // A fixture or a helper may affect any test. A test file that none of these runners takes affects none.
  const isForeign =
    affectedProjects.length === 0 &&
    concerning.every(isNamedAsTest) &&
    !(await loadsAny(fixed, touched[0]?.suite ?? [], concerning));
  const guessed = isForeign ? [] : touched.slice(0, 1);
  const projects = (affectedProjects.length > 0 ? affectedProjects : guessed).slice(0, MOST_PROJECTS);
  const gradingProjects = projects.length > 0 ? projects : detected;
  const judging = gradingFilesOf(
    testbed,
    testFiles,
    gradingProjects.flatMap(({ invocations, fromRoot = [] }) => [...invocations, ...fromRoot]),
    gradingProjects.map(({ ecosystem }) => ecosystem.name),
  );
  if (source.every(judging.isJudging))
    throw new Drop("no-source-change", "The change touches only tests and their runner's settings.");
  if (projects.length === 0) {
    const runner = detected[0]?.invocations[0]?.runner;
    throw new Drop("no-runner", `None of the test files is one that ${runner} is known to run.`, {
      cure: "List them in tests.files.",
    });
  }
  const fixedProjects = affectedProjects.filter(({ holdsFix }) => holdsFix);
  const languages = new Set(inScope(source).filter(isProductCode).map(posix.extname));
  const hasForeignFix = inScope(concerning).some((path) => !judging.isCode(path) && languages.has(posix.extname(path)));
  const trees = { base, fixed, treeish: change };
  return {
    ...judging,
    ...trees,
    source,
    tests,
    relevantTests: concerning,
    testFiles,
    projects,
    fixedProjects,
    hasForeignFix,
  };
}

async function ownsAny({ ecosystem, root }: TestedProject, tree: Tree, paths: string[]): Promise<boolean> {
  for (const path of paths) if ((await ecosystem.homeOf(tree, path))?.root === root) return true;
  return false;
}

async function affectedIn(project: TestedProject, changed: string[], repository: Repository, commit: string) {
  const { suite, invocations } = project;
  const targets = invocations.flatMap(({ folder, targets = {} }) =>
    Object.keys(targets).map((file) => inFolder(folder, file)),
  );
  if (targets.length === 0) return affectedTests(repository, commit, changed, suite);
  // A file is part of the programs that start nearest above it.
  const holders = changed.flatMap((path) => {
    if (targets.includes(path)) return path;
    const nearest = foldersAbove(path).find((folder) => targets.some((target) => folderOf(target) === folder));
    const isHere = invocations.some(({ folder }) => isUnder(path, folder));
    if (nearest !== undefined) return targets.filter((target) => folderOf(target) === nearest);
    return isHere && !project.ecosystem.extensions.test(path) ? targets : [];
  });
  return suite.filter((file) => holders.includes(file));
}
