import { type GitOptions, gitLine } from "../../../repository/git.ts";

/** A version in a tag's name. What follows its numbers marks a release ahead of that version. */
const VERSION = /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:[-.]?(?:a|b|rc|alpha|beta|pre|dev)[\w.]*)?$/i;

interface Version {
  major: number;
  minor: number;
  patch: number;
}

/**
 * Tells whether a commit first came out in a patch release, such as 2.3.1, which by convention holds only fixes. That
 * convention does not bind versions below 1, or a project that has never raised another number than the last.
 */
export async function patchReleaseMatcher(options: GitOptions, head: string) {
  const released = async (...filter: string[]) =>
    versionsIn(await gitLine(["tag", "--merged", head, ...filter], options));
  const stable = (await released()).filter(({ major }) => major > 0);
  const followsConvention = new Set(stable.map(({ major, minor }) => `${major}.${minor}`)).size > 1;
  return async (commit: string): Promise<boolean> => {
    const [first] = followsConvention ? await released("--contains", commit) : [];
    return first !== undefined && first.major > 0 && first.patch > 0;
  };
}

/** The lowest first. */
function versionsIn(tags: string): Version[] {
  const versions = tags.split("\n").flatMap((tag) => {
    const [, major, minor, patch = 0] = VERSION.exec(tag) ?? [];
    return major ? { major: Number(major), minor: Number(minor), patch: Number(patch) } : [];
  });
  return versions.sort((a, b) => a.major - b.major || a.minor - b.minor || a.patch - b.patch);
}
