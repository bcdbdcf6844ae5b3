import { fromFolder, isUnder } from "../../core/folders.ts";
import { groupBy } from "../../core/memo.ts";
import { globMatcher } from "../../repository/history/test-files.ts";
import { compiledPath } from "./compiled-tests.ts";
import type { Invocation } from "./runner.ts";

function matcherOf({ folder, include, exclude, compiled }: Invocation): (path: string) => boolean {
  const [included, excluded] = [globMatcher(include), globMatcher(exclude)];
  return (path) => {
    const own = isUnder(path, folder) && compiledPath(fromFolder(folder, path), compiled);
    return own !== false && included(own) && !excluded(own);
  };
}

/** Those of `paths` that the project would give to its runner. */
export function filesOfRunner(invocation: Invocation, paths: string[]): string[] {
  return paths.filter(matcherOf(invocation));
}

/** Gives each file to the innermost package whose runner takes it. */
export function filesByRunner(invocations: Invocation[], paths: string[]): [Invocation, string[]][] {
  const takers = invocations
    .toSorted((a, b) => b.folder.length - a.folder.length)
    .map((invocation) => ({ invocation, takes: matcherOf(invocation) }));
  const groups = groupBy(paths, (path) => takers.find(({ takes }) => takes(path))?.invocation);
  return [...groups].flatMap(([invocation, files]) => (invocation ? [[invocation, files]] : []));
}
