import { named } from "../core/named.ts";
import type { Settings } from "../core/settings.ts";
import type { Tree } from "../repository/trees/tree.ts";
import type { Ecosystem } from "./ecosystems/ecosystem.ts";
import type { Invocation, Runner } from "./runners/runner.ts";

export interface TestSetup {
  ecosystem: Ecosystem;
  invocation: Invocation;
}

/**
 * How a commit's tests run. `testFiles` are the ones of interest: they decide between the ecosystems of a mixed
 * repository, and between the runners of a project that is moving from one to another. Nothing is run to find out.
 */
export async function detectTests(
  parts: { ecosystems: Ecosystem[]; runners: Runner[] },
  tree: Tree,
  files: { tests: string[]; source: string[] },
  { tests: settings, environment }: Pick<Settings, "tests" | "environment">,
): Promise<TestSetup | undefined> {
  const forced = settings.runner === undefined ? undefined : named(parts.runners, settings.runner, "runner");
  const share = ({ extensions }: Ecosystem, paths: string[]) => paths.filter((path) => extensions.test(path)).length;
  const weight = (one: Ecosystem) => 1000 * share(one, files.tests) + share(one, files.source);
  const [likeliest] = parts.ecosystems
    .filter((one) => one.detect(tree) && weight(one) > 0)
    .sort((a, b) => weight(b) - weight(a));
  const name =
    environment.ecosystem ?? forced?.ecosystem ?? likeliest?.name ?? (settings.command ? "custom" : undefined);
  if (name === undefined) return undefined;

  const runners = forced
    ? [forced]
    : parts.runners.filter(({ ecosystem }) => ecosystem === name || ecosystem === undefined);
  const found = await Promise.all(runners.map((runner) => runner.detect(tree, files.tests, settings)));
  const [best] = found.filter(({ evidence }) => forced || evidence > 0).sort((a, b) => b.evidence - a.evidence);
  if (!best) return undefined;
  const { args, hooks, include } = best.invocation;
  return {
    ecosystem: named(parts.ecosystems, name, "ecosystem"),
    invocation: {
      ...best.invocation,
      args: settings.args ?? args,
      hooks: [...hooks, ...settings.hooks],
      include: settings.files.length > 0 ? settings.files : include,
    },
  };
}
