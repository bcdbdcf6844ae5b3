import { type GitOptions, gitLine } from "../../../repository/git.ts";

/** A version in a tag's name. What follows its numbers marks a release ahead of that version. */
const VERSION = /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:[-.]?(?:a|b|rc|alpha|beta|pre|dev)[\w.]*)?$/i;

/**
 * The commits up to `head` that first came out in a patch release, such as 2.3.1, which by convention holds only fixes. That
 * convention does not bind versions below 1, or a project that has never raised another number than the last.
 */
export async function commitsOfPatchReleases(
  options: GitOptions,
  head: string,
  tags: Map<string, string> = new Map(),
): Promise<Set<string>> {
  const lines = (await gitLine(["rev-list", "--parents", head, "--"], options)).split("\n");
  const unreleased = new Map(lines.map((line) => line.split(" ")).map(([id = "", ...parents]) => [id, parents]));
  const releases = releasesIn(tags).filter(({ commit }) => unreleased.has(commit));
  const series = new Set(releases.filter(({ major }) => major > 0).map(({ major, minor }) => `${major}.${minor}`));
  const found = new Set<string>();
  if (series.size < 2) return found;
  for (const { commit, major, patch } of releases) {
    const pending = [commit];
    for (let id = pending.pop(); id; id = pending.pop()) {
      pending.push(...(unreleased.get(id) ?? []));
      if (unreleased.delete(id) && major > 0 && patch > 0) found.add(id);
    }
  }
  return found;
}

/** The lowest version first. */
function releasesIn(tags: Map<string, string>) {
  const releases = [...tags].flatMap(([commit, name]) => {
    const [, major, minor, patch = 0] = VERSION.exec(name) ?? [];
    return major ? { commit, major: Number(major), minor: Number(minor), patch: Number(patch) } : [];
  });
  return releases.sort((a, b) => a.major - b.major || a.minor - b.minor || a.patch - b.patch);
}
