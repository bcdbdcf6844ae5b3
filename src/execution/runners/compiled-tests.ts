import { posix } from "node:path";
import { globMatcher } from "../../common/globs.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { Invocation } from "./runner.ts";

/** Where a test file is once it has been compiled. */
export function compiledPath(file: string, compiled: Invocation["compiled"]): string {
  if (!compiled || !/(?<!\.d)\.[cm]?tsx?$/.test(file) || posix.relative(compiled.from, file).startsWith(".."))
    return file;
  return posix.join(compiled.to, posix.relative(compiled.from, file)).replace(/\.([cm]?)tsx?$/, ".$1js");
}

/** For a project whose test script names files that only `tsc` makes. */
export async function detectCompiled(tree: Tree, include: string[]): Promise<Pick<Invocation, "compiled">> {
  const included = globMatcher(include);
  const tests = tree.paths.filter(isConventionalTest);
  if (tests.some(included)) return {};
  for (const config of tree.paths.filter((path) => /^tsconfig[^/]*\.json$/.test(path))) {
    const text = (await tree.text(config)).replace(/^\s*(\/\/|\/\*).*/gm, "");
    const option = (name: string) => new RegExp(`"${name}"\\s*:\\s*"([^"]+)"`).exec(text)?.[1];
    const to = option("outDir");
    if (!to) continue;
    const inferred = tests.every((path) => path.startsWith("src/")) ? "src" : ".";
    const compiled = { from: option("rootDir") ?? inferred, to };
    if (tests.some((path) => included(compiledPath(path, compiled)))) return { compiled };
  }
  return {};
}
