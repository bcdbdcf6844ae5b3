import { globMatcher } from "../../repository/history/test-files.ts";
import { compiledPath } from "./compiled-tests.ts";
import type { Invocation } from "./runner.ts";

/** Those of `paths` that the project would give to its runner. */
export function filesOfRunner({ include, exclude, compiled }: Invocation, paths: string[]): string[] {
  const [included, excluded] = [globMatcher(include), globMatcher(exclude)];
  return paths.filter((path) => included(compiledPath(path, compiled)) && !excluded(compiledPath(path, compiled)));
}
