import { z } from "zod";
import { isUnder } from "../../common/folders.ts";
import { CommitId } from "../../common/hash.ts";
import { memo } from "../../common/memo.ts";
import type { Change } from "../../domain/change.ts";
import { isCode } from "../../repository/code/normalize.ts";
import { testFileMatcher } from "../../repository/history/test-files.ts";
import {
  EnvironmentSettings,
  ProofSettings,
  type Settings,
  TestSettings,
  withoutPaths,
} from "../../settings/settings.ts";
import { anyFileOf } from "../patterns.ts";

/** A change to both source and tests, with all that running it depends on. */
export const TestedChange = z.object({
  change: CommitId,
  base: CommitId,
  date: z.string(),
  paths: z.array(z.string()),
  /** The earlier change whose environment is tried first. */
  neighbour: z.object({ change: CommitId, base: CommitId, date: z.string() }),
  /** The latest tag before it. */
  tag: z.string().optional(),
  settings: z.object({
    tests: TestSettings,
    environment: EnvironmentSettings,
    proof: ProofSettings,
    paths: z.array(z.string()),
  }),
});
export type TestedChange = z.infer<typeof TestedChange>;

/** Whether a file is in the part of the repository that is benchmarked. */
export function isInScope(path: string, folders: string[]): boolean {
  return folders.length === 0 || folders.some((folder) => isUnder(path, folder));
}

/** Such a file is no test even in a folder of tests, and bots bump its versions along with those of the others. */
const DEPENDENCY_LIST = anyFileOf({
  pip: /[\w.-]*(requirements|constraints)[\w.-]*\.(txt|in)/,
  node: /package(-lock)?\.json|pnpm-lock\.yaml/,
  lockFile: /[\w.-]+\.lock/,
  go: /go\.(mod|sum)/,
  docker: /(docker-)?compose\.ya?ml|Dockerfile/,
});

/** The other files that a version bump edits: manifests, settings and notes. */
const BESIDE_A_BUMP = /\.(toml|cfg|ini|md|rst)$|(^|\/)\./;

/** Tells whether a change touches tests and whether it touches source, within the part that is benchmarked. */
export function sidesMatcher(settings: Pick<Settings, "tests" | "paths">) {
  const isTest = testFileMatcher(settings.tests);
  return ({ paths, mixed = {} }: Change) => {
    const inScope = paths.filter((path) => isInScope(path, settings.paths));
    const isBump = inScope.every(
      (path) => DEPENDENCY_LIST.test(path) || (BESIDE_A_BUMP.test(path) && !isCode(path) && !isTest(path)),
    );
    return {
      tests: !isBump && inScope.some((path) => isTest(path) || path in mixed),
      source: inScope.some((path) => !isTest(path) && mixed[path] !== "tests"),
    };
  };
}

/** `toSamples` are further changes, whose only tests are samples. */
export function testedChanges(
  changes: Change[],
  settings: Settings,
  toSamples = new Set<Change>(),
): Map<Change, TestedChange> {
  const sidesOf = sidesMatcher(settings);
  const hasBothSides = (change: Change) => Object.values(sidesOf(change)).every(Boolean);
  const all = changes.filter((change) => hasBothSides(change) || toSamples.has(change));
  // Later commits can change which are `toSamples`, so those are the neighbours of no other change.
  return new Map([...runnable(all, settings), ...runnable(changes.filter(hasBothSides), settings)]);
}

/** Each change that has a commit before it, with all that is needed to run it. */
export function runnable(changes: Change[], allSettings: Settings): Map<Change, TestedChange> {
  const { tests, proof, environment } = allSettings;
  // Mounts are places on one machine, and a candidate must be the same on all.
  const settings = { tests, proof, environment: withoutPaths(environment), paths: allSettings.paths };
  const quarters = new Map<string, TestedChange["neighbour"][]>();
  const tested = new Map<Change, TestedChange>();
  for (const change of changes) {
    const { commit, base, date, paths, tag } = change;
    if (!base) continue;
    // The neighbour is the first change of the quarter to reach the main line. It depends only on earlier history: not
    // on the order of jobs, on --limit or --since, or on later commits.
    const self = { change: commit, base, date };
    const quarter = memo(quarters, `${date.slice(0, 4)}-${Math.ceil(Number(date.slice(5, 7)) / 3)}`, () => []);
    quarter.push(self);
    const neighbour = quarter.find((other) => other.date <= date) ?? self;
    tested.set(change, { ...self, paths, neighbour, ...(tag && { tag }), settings });
  }
  return tested;
}
