import { DAY_MS, isoDate } from "../../common/dates.ts";
import { listAt } from "../../common/json.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyFileOf } from "../patterns.ts";
import type { InstallPlan } from "./ecosystem.ts";

/** The files in which a project says what to install. */
const INSTRUCTIONS = anyFileOf({
  ci: /\.github\/workflows\/[^/]+|\.circleci\/config\.yml|\.(travis|gitlab-ci)\.yml/,
  scripts: /Makefile|Dockerfile|noxfile\.py|tox\.ini/,
  pythonProject: /setup\.(py|cfg)|pyproject\.toml|Pipfile|environment\.ya?ml/,
  pythonRequirements: /[^/]*requirements[^/]*\.(txt|in)|requirements\/[^/]+/,
  node: /package(-lock)?\.json|pnpm-lock\.yaml/,
  lockFile: /(yarn|uv|poetry)\.lock/,
});

/**
 * The names that occur in the repository's own install files. A name that was only read in an error could be anybody's
 * package on a public registry, so an error alone never gets it installed.
 */
export async function namedInRepository({ top }: Tree, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const text = (await top.texts(top.paths.filter((path) => INSTRUCTIONS.test(path)).slice(0, 300))).join("\n");
  const normalize = (name: string) => name.toLowerCase().replaceAll("_", "-");
  const words = new Set(text.match(/(@[\w.-]+\/)?[\w.-]+/g)?.map(normalize));
  return names.filter((name) => words.has(normalize(name)));
}

/** For a dependency that had a breaking release shortly before the commit, when the developers still had the old one. */
export function earlierDate(asOf: string | null, commitDate: string): string | undefined {
  return asOf === commitDate ? isoDate(Date.parse(asOf) - 365 * DAY_MS) : undefined;
}

/** The plan with these dependencies left out too. Undefined if that changes nothing. */
export function omitting(plan: InstallPlan, names: string[]): InstallPlan | undefined {
  const earlier = listAt(plan.details, "omitted").map(String);
  const omitted = [...new Set([...earlier, ...names])].sort();
  return omitted.length > earlier.length ? { ...plan, details: { ...plan.details, omitted } } : undefined;
}

/** Whether a package manager's output speaks of an address. It may fetch the same path by another protocol or host. */
export function isAddressIn(output: string, address: string): boolean {
  const withoutHost = address.replace(/^[\w+]+:\/\/[^/]*\/|^(\w+@[\w.-]+|github|gitlab|bitbucket):/, "");
  const path = withoutHost.replace(/(\.git)?([@#?].*)?$/, "");
  return path !== "" && output.includes(`/${path}`);
}
