import { fromFolder, isUnder } from "../../common/folders.ts";
import { globMatcher } from "../../common/globs.ts";
import { memo } from "../../common/memo.ts";
import { compiledPath } from "./compiled-tests.ts";
import type { Invocation } from "./runner.ts";

function matcherOf({ folder, include, exclude, compiled }: Invocation): (path: string) => boolean {
  const included = globMatcher(include);
  const excluded = globMatcher(exclude);
  return (path) => {
    if (!isUnder(path, folder)) return false;
    const file = compiledPath(fromFolder(folder, path), compiled);
    return included(file) && !excluded(file);
  };
}

/** Those of `paths` that the project would give to its runner. */
export function filesOfRunner(invocation: Invocation, paths: string[]): string[] {
  return paths.filter(matcherOf(invocation));
}

/** The folder of the package whose tests an invocation runs. */
export function packageOf(invocation: Invocation): string {
  return invocation.package ?? invocation.folder;
}

/** Gives each file to the innermost package whose runner takes it, and there to every command that does. */
export function filesByRunner(invocations: Invocation[], paths: string[]): [Invocation, string[]][] {
  const matchers = invocations
    .toSorted((a, b) => packageOf(b).length - packageOf(a).length)
    .map((invocation) => ({ invocation, takes: matcherOf(invocation) }));
  const groups = new Map<Invocation, string[]>();
  for (const path of paths) {
    const matching = matchers.filter(({ takes }) => takes(path)).map(({ invocation }) => invocation);
    const [innermost] = matching.map(packageOf);
    const inPackage = matching.filter((invocation) => packageOf(invocation) === innermost);
    const first = inPackage.find(({ command }) => command === undefined);
    for (const invocation of inPackage)
      if (invocation === first || invocation.command !== undefined) memo(groups, invocation, () => []).push(path);
  }
  return [...groups];
}
