import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hashBytes } from "../common/hash.ts";
import { firstLine } from "../common/lines.ts";
import { UserError } from "../domain/errors.ts";
import { withoutUserInfo } from "../system/redact.ts";
import { CachedRepository, DEFAULT_BRANCH } from "./cached/cached-repository.ts";
import { type GitResult, gitLine, tryGit } from "./git.ts";
import { addGuard, corruptionIn } from "./git-guards.ts";
import { Repository } from "./repository.ts";

export interface LocatedRepository {
  repository: Repository;
  /** `owner/name` where a remote tells it, else the folder's name. */
  name: string;
  /** An absolute path, or a URL without credentials. */
  location: string;
  /** The URL of its origin, without credentials. */
  remote: string | undefined;
  /** The URL as it was given, which must not be stored. */
  url?: string;
}

export const URL_LIKE = /^([a-z][a-z0-9+]*:\/\/|[\w.-]+@[\w.-]+:)/i;
/** A missing blob is left out of this: a repository may have been copied without its largest files. */
const LOST_HISTORY = /(Failed to traverse parents|unable to read tree|bad tree object).*/;
const NEXT = "Name a git work tree, a bare repository, a git URL or owner/name.";

/** Finds what the user named: a work tree, a bare repository, a git URL or `owner/name` on GitHub. */
export async function locate(target: string, cache: string): Promise<LocatedRepository> {
  if (existsSync(target)) return openLocal(resolve(target));
  if (URL_LIKE.test(target)) return openRemote(target, cache);
  if (/^\w[\w-]*\/[\w.-]+$/.test(target) && !existsSync(dirname(target))) {
    return openRemote(`https://github.com/${target}`, cache);
  }
  throw new UserError("not-a-repository", `There is no repository at ${target}: the path does not exist.`, NEXT);
}

async function openLocal(path: string): Promise<LocatedRepository> {
  if (!statSync(path).isDirectory())
    throw new UserError("not-a-repository", `${path} is a file, not a repository.`, NEXT);
  const ask = async (...args: string[]) => {
    const { ok, stdout, stderr } = await tryGit(args, { cwd: path, asUser: true });
    return { answer: ok ? stdout.toString().replace(/\n$/, "") : undefined, stderr };
  };
  const { answer: gitDir, stderr } = await ask("rev-parse", "--absolute-git-dir");
  if (!gitDir) {
    if (stderr.includes("not a git repository")) {
      throw new UserError("not-a-repository", `${path} is not a git repository.`, NEXT);
    }
    const advice = stderr.trim().split("\n").slice(1).join(" ").replace(/\s+/g, " ");
    throw new UserError("not-a-repository", `git cannot read ${path}: ${firstLine(stderr)}`, advice || NEXT);
  }
  const [shallow, promisor, workTree, remote] = await Promise.all([
    ask("rev-parse", "--is-shallow-repository"),
    ask("config", "--get-regexp", "^remote\\..*\\.promisor$", "true"),
    ask("rev-parse", "--show-toplevel"),
    ask("config", "--get", "remote.origin.url"),
  ]);
  if (shallow.answer === "true") {
    const next = "Run `git fetch --unshallow` in it, or name its URL.";
    throw new UserError("shallow-repository", `${path} is a shallow clone, so most of its history is missing.`, next);
  }
  if (promisor.answer) {
    const next = "Name its URL, or clone it again without --filter.";
    throw new UserError("partial-repository", `${path} is a partial clone, so its old files are missing.`, next);
  }
  const location = workTree.answer || gitDir;
  const folder = basename(location.replace(/\/?\.git$/, ""));
  const name = nameOf(remote.answer ?? "");
  const url = name && withoutUserInfo(remote.answer ?? "");
  const repository = new Repository(gitDir, workTree.answer, addDamageReporter(location));
  return { repository, name: name ?? folder, location, remote: url };
}

/** The user's repository is never changed, so its guard can only say that it is damaged. */
function addDamageReporter(location: string): Record<string, string> {
  return addGuard(`user ${location}`, {
    async check(stderr = "") {
      const cause = corruptionIn(stderr) ?? LOST_HISTORY.exec(stderr)?.[0];
      if (!cause || !/^fatal: /m.test(stderr)) return "";
      const next = "`git fsck` in it shows the damage. Clone it again, or name its URL.";
      throw new UserError("damaged-repository", `The repository at ${location} is damaged: ${cause.trim()}`, next);
    },
  });
}

/** The URL is given to each fetch and never written down, since it may hold a token. */
async function openRemote(url: string, cache: string): Promise<LocatedRepository> {
  const location = withoutUserInfo(url);
  const mirror = await CachedRepository.open(join(cache, "remotes", hashBytes(location).slice(0, 24)), {
    format: "sha1",
    refill: async (staging) => (await fetchAll(url, staging)).ok,
  });
  const { repository } = mirror;
  const fetched = await mirror.updateRefs(() => fetchAll(url, repository));
  if (!fetched.ok && !fetched.stderr.includes("couldn't find remote ref HEAD")) {
    const next = "Check the address and your access to it with `git ls-remote`, or name a local clone.";
    throw new UserError("unreachable-repository", `Cannot fetch ${location}: ${firstLine(fetched.stderr)}`, next);
  }
  return {
    repository,
    name: nameOf(location) ?? basename(location, ".git"),
    location,
    remote: nameOf(location) && location,
    url,
  };
}

function fetchAll(url: string, { options }: Repository): Promise<GitResult> {
  const refs = [`+HEAD:refs/heads/${DEFAULT_BRANCH}`, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
  const flags = ["--quiet", "--no-write-fetch-head", "--no-auto-gc", "--keep"];
  return tryGit(["fetch", ...flags, "--", url, ...refs], { ...options, asUser: true });
}

function nameOf(url: string): string | undefined {
  if (!URL_LIKE.test(url) || url.startsWith("file:")) return undefined;
  const path = url.replace(/^[a-z0-9+]+:\/\/[^/]+\/|^[^/:]+:/i, "").replace(/(\.git)?\/*$/, "");
  return /^[\w.~-]+(\/[\w.-]+)+$/.test(path) ? path : undefined;
}

/** The commit to read history from. */
export async function headOf({ repository, location }: LocatedRepository, revision?: string): Promise<string> {
  const commit = await repository.commit(revision ?? "HEAD");
  if (commit) return commit;
  const refs = await gitLine(["for-each-ref", "--count=5", "--format=%(refname:short)"], repository.options);
  if (refs === "") {
    throw new UserError(
      "empty-repository",
      `${location} is empty: it has no commits.`,
      "Name a repository with history.",
    );
  }
  const next = `Name a branch, a tag or a commit with --rev, such as ${refs.replaceAll("\n", ", ")}.`;
  throw new UserError("unknown-revision", `${location} has no revision "${revision ?? "HEAD"}".`, next);
}
