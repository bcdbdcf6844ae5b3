import { z } from "zod";
import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import { type Environment, installsOf } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import { readChangedPaths, readLineSince } from "../../repository/history/commits.ts";
import { testFileMatcher } from "../../repository/history/test-files.ts";
import type { Repository } from "../../repository/repository.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import { CacheNotes } from "../../system/cache-notes.ts";
import { identityOf } from "../environments/environments.ts";
import type { TestPlan } from "../runners/run-tests.ts";
import { filesByRunner } from "../runners/select-files.ts";
import { Status } from "../runners/test-event.ts";
import { TestRun } from "../runners/test-run.ts";
import type { TestedChange } from "./tested-changes.ts";

/** More would share a run among more changes, and leave more files that have changed since. */
const CHANGES_A_RUN = 6;

const Result = z.object({ id: z.string(), file: z.string(), status: Status, times: z.number() });
type Result = z.infer<typeof Result>;

interface Tester {
  test(editor: TreeEditor, tree: string, environment: Environment, plan: TestPlan): Promise<TestRun>;
}

export interface SuiteRequest {
  editor: TreeEditor;
  commit: string;
  environment: Environment;
  /** Its files are replaced by all those that the commit has for its runners. */
  plan: TestPlan;
}

/**
 * The commit whose run of the suite a change is compared with: its base, or an ancestor that its neighbours choose too.
 * It moves on with every few commits that change tests, counted from the base of the change's neighbour.
 */
export async function sharedCommitOf(
  { base, neighbour, settings }: TestedChange,
  repository: Repository,
): Promise<string> {
  const commits = await readLineSince(repository, neighbour.base, base);
  const paths = await readChangedPaths(repository, commits);
  const isTest = testFileMatcher(settings.tests);
  const withTests = commits.filter(({ id }) => paths.get(id)?.some(isTest));
  const last = withTests[withTests.length - (withTests.length % CHANGES_A_RUN) - 1];
  return last?.id ?? commits[0]?.parents[0] ?? base;
}

/** Runs a commit's whole suite once in each environment, for all the later changes that are compared with it. */
export class SharedSuites {
  private readonly notes: CacheNotes<Result[]>;

  constructor(cache: string, signal?: AbortSignal) {
    this.notes = new CacheNotes(cache, "suites", z.array(Result), signal);
  }

  /** There are no results if the commit cannot be run here. */
  async resultsAt({ editor, commit, environment, plan }: SuiteRequest, testbed: Tester): Promise<Result[]> {
    const installs = installsOf(environment).map(({ recipe, build }) => [identityOf(recipe), build]);
    const key = [commit, installs, environment.variables, environment.services ?? {}, plan.invocations];
    using _lock = await this.notes.lock(key);
    const noted = await this.notes.read(key);
    if (noted) return noted;

    const { paths } = await editor.read(commit);
    const files = [...new Set(filesByRunner(plan.invocations, paths).flatMap(([, taken]) => taken))].sort();
    try {
      const results = resultsOf(await testbed.test(editor, commit, environment, { ...plan, files }));
      await this.notes.write(key, results);
      return results;
    } catch (error) {
      if (error instanceof Fault && !error.fatal) return [];
      throw error;
    }
  }
}

/**
 * The part of a run that an earlier commit repeats: those of `files` in which it has the same tests, with the same
 * results. Undefined if the runner does not say in which of the run's files each test is.
 */
export function repeatedPart(run: TestRun, earlier: Result[], files: string[]): TestRun | undefined {
  const own = groupBy(resultsOf(run), ({ file }) => file);
  if ([...own.keys()].some((file) => !run.files.includes(file))) return undefined;
  const theirs = groupBy(earlier, ({ file }) => file);
  const isRepeated = (file: string) => hashData(own.get(file) ?? []) === hashData(theirs.get(file) ?? []);
  const part = new TestRun(files.filter(isRepeated), run.functions);
  for (const [id, result] of run.results) if (part.files.includes(result.file)) part.results.set(id, result);
  return part;
}

function resultsOf(run: TestRun): Result[] {
  const results = [...run.results].map(([id, { file, status, times }]) => ({ id, file, status, times }));
  return results.sort((a, b) => (a.id < b.id ? -1 : 1));
}
