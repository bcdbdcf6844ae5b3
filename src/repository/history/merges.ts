import { firstLine } from "../../common/lines.ts";
import type { Commit } from "./commits.ts";

const TRUNK = "main|master|trunk|default|develop|development|devel|dev|next|stable|staging|production|prod|beta|canary";
const VERSION = "v?\\d+(\\.(\\d+|x))+([-_.]?(maintenance|maint|stable|dev|lts|branch))?|v\\d+";
const SERIES = "(releases?|maint|maintenance|support|stable|lts)([-/_](v?\\d[\\w.-]*|next))?";
const LONG_LIVED = new RegExp(`^(${TRUNK}|${VERSION}|${SERIES})$`, "i");

/** The number of the pull or merge request that a commit landed, by the forges' own message formats. */
export function pullRequestNumber(message: string): number | undefined {
  const match =
    /^Merge pull request #(\d+)|^Merged PR (\d+)|\((?:pull request )?#(\d+)\)$/.exec(firstLine(message)) ??
    /^See merge request \S*!(\d+)$/m.exec(message);
  return match ? Number(match.slice(1).find(Boolean)) : undefined;
}

/**
 * Whether a merge only brings one line of development up to date with another, rather than landing one piece of work.
 * `side` holds the first-parent chains of the other parents, as far as they are new.
 */
export function isSyncMerge(merge: Commit, side: Commit[], repositoryName: string): boolean {
  if (side.length === 0 || merge.parents.length > 2) return true;

  // A topic branch can take in one pull request from a helper; a branch that collected several is an integration line.
  const landed = new Set(side.map(({ message }) => pullRequestNumber(message)));
  landed.delete(undefined);
  landed.delete(pullRequestNumber(merge.message));
  if (landed.size >= 2) return true;

  const subject = firstLine(merge.message);
  const pull = /^Merge pull request #\d+ from ([^/\s]+)\/(\S+)/.exec(subject);
  if (pull) {
    // Contributors often send one piece of work from the main branch of their fork.
    const ownBranch = pull[1]?.toLowerCase() === repositoryName.split("/")[0]?.toLowerCase();
    return LONG_LIVED.test(pull[2] ?? "") && (ownBranch || landed.size > 0);
  }
  if (/^Merge tag /.test(subject)) return true;

  const words = subject.replace(/[`'"]/g, "");
  const merged =
    /^(?:merged?|merging|sync(?:ed)?)(?: in| with| from)?(?: remote(?:-tracking)?)?(?: branch)? ([^\s;,]+)(.*)/i;
  const [, branch = "", rest = ""] = merged.exec(words) ?? [];
  const name = branch.replace(/\.$/, "").replace(/^(refs\/)?(heads\/|remotes\/)?((origin|upstream)\/)?/, "");
  // `git pull` on a shared branch writes "Merge branch 'x' of URL into x".
  if (rest.startsWith(" of ") && rest.endsWith(` into ${name}`)) return true;
  // "Merge default options into the config" describes work; a sync says nothing but where it went.
  return LONG_LIVED.test(name) && /^( branch)?($|[;,.]| (of|into|to|back|in) | \(#)/.test(rest);
}
