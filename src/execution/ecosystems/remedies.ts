import { DAY_MS, isoDate } from "../../common/dates.ts";
import type { Tree } from "../../repository/trees/tree.ts";

/** Where a project says what to install, outside the lists that we read. */
const INSTRUCTIONS =
  /(^|\/)(\.github\/workflows\/[^/]+|\.circleci\/config\.yml|\.(travis|gitlab-ci)\.yml|Makefile|Dockerfile|noxfile\.py|tox\.ini|setup\.(py|cfg)|pyproject\.toml|Pipfile|environment\.ya?ml|[^/]*requirements[^/]*\.(txt|in)|requirements\/[^/]+|package(-lock)?\.json|pnpm-lock\.yaml|(yarn|uv|poetry)\.lock)$/;

/**
 * Those of the names that the repository's own files of installation hold. A name that was only read in an error could be
 * anybody's on a public registry, so it is not installed on that word alone.
 */
export async function namedInRepository({ top }: Tree, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const text = (await top.texts(top.paths.filter((path) => INSTRUCTIONS.test(path)).slice(0, 300))).join("\n");
  const plain = (name: string) => name.toLowerCase().replaceAll("_", "-");
  const words = new Set(text.match(/(@[\w.-]+\/)?[\w.-]+/g)?.map(plain));
  return names.filter((name) => words.has(plain(name)));
}

/** For a dependency that had a breaking release shortly before the commit, when the developers still had the old one. */
export function earlierDate(asOf: string | null, commitDate: string): string | undefined {
  return asOf === commitDate ? isoDate(Date.parse(asOf) - 365 * DAY_MS) : undefined;
}
