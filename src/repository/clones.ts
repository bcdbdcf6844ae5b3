import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Origin } from "../core/benchmark.ts";
import { Fault, UserError } from "../core/errors.ts";
import { fillOnce } from "../core/scratch.ts";
import { firstLine, lastLine } from "../core/words.ts";
import { type GitResult, git, gitLine, tryGit } from "./git.ts";
import { type Located, locate, URL_LIKE } from "./locate.ts";
import { Repository } from "./repository.ts";
import { keepCommits } from "./transfer.ts";

/** What a server says of a commit that it does not have, or does not give out by its hash. */
const NO_SUCH_COMMIT =
  /not our ref|unadvertised object|couldn't find remote ref|no such remote ref|bad object|did not send all/i;
const BATCH = 200;

const isShort = (commit: string) => commit.length < 40;

/** Our own copies of repositories, so that tasks outlive a rebase, a move or the removal of the user's. */
export class Clones {
  /** Grows whenever one of the copies may have gained commits. */
  revision = 0;
  private readonly opened = new Map<string, Repository>();

  /** By location: the URL as the user gave it. It may hold a token, so it is kept only here. */
  private readonly urls = new Map<string, string>();

  constructor(private readonly cache: string) {}

  /** Copies the history of `head` into the cache. */
  async keep(located: Located, head: string): Promise<Origin> {
    const roots = await gitLine(["rev-list", "--first-parent", "--max-parents=0", head], located.repository.options);
    const origin = { id: roots, name: located.name, location: located.location };
    if (located.url) this.urls.set(origin.location, located.url);
    const clone = await this.open(origin);
    await copyFrom(located.repository, clone, await clone.lacking([head]));
    this.revision++;
    return origin;
  }

  /** Gets the commits that the copy lacks from the origin, and tells which it still lacks, and why if that is known. */
  async obtain(origin: Origin, commits: string[]): Promise<{ missing: string[]; failure: string | undefined }> {
    const clone = await this.open(origin);
    let failure: string | undefined;
    for (const place of new Set([origin.location, origin.remote ?? origin.location])) {
      const missing = await clone.lacking(commits);
      if (missing.length === 0 || place === "") break;
      failure = URL_LIKE.test(place)
        ? await fetchRemote(this.urls.get(place) ?? place, clone, missing)
        : await this.copy(place, clone, missing);
      this.revision++;
    }
    return { missing: await clone.lacking(commits), failure };
  }

  /** A repository that was kept or opened. */
  get(id: string): Repository {
    const repository = this.opened.get(id);
    if (!repository) throw new Error(`Repository ${id} was not opened.`);
    return repository;
  }

  /** The copy as it is, which may be empty. */
  async open(origin: Origin): Promise<Repository> {
    const folder = await fillOnce(join(this.cache, "repositories", origin.id), async (cwd) => {
      const format = origin.id.length === 64 ? "sha256" : "sha1";
      await git(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`], { cwd });
    });
    const repository = new Repository(
      folder,
      origin.location && existsSync(join(origin.location, ".git")) ? origin.location : undefined,
    );
    this.opened.set(origin.id, repository);
    return repository;
  }

  private async copy(path: string, clone: Repository, commits: string[]): Promise<string | undefined> {
    try {
      const { repository } = await locate(path, this.cache);
      const absent = new Set(await repository.lacking(commits));
      const present: string[] = [];
      for (const commit of commits.filter((one) => !absent.has(one)))
        present.push(isShort(commit) ? ((await repository.commit(commit)) as string) : commit);
      await copyFrom(repository, clone, present);
      return undefined;
    } catch (error) {
      if (error instanceof UserError && error.code === "not-a-repository") return error.message;
      throw error;
    }
  }
}

/** A repository may have lost its largest files, as one does that was pruned or copied in part. Git then refuses to send any. */
async function copyFrom(source: Repository, clone: Repository, commits: string[]): Promise<void> {
  const fetched = await fetchFrom(source.gitDir, clone, commits);
  if (!fetched || fetched.ok) return;
  if (!/unable to read [0-9a-f]{40}/.test(fetched.stderr))
    throw new Fault("git-failed", `git fetch failed: ${lastLine(fetched.stderr)}`, { log: fetched.stderr });
  const args = ["pack-objects", "--quiet", "--revs", "--missing=allow-any", join(clone.gitDir, "objects/pack/pack")];
  const env = {
    ...clone.options.env,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(source.gitDir, "objects")),
  };
  await git(args, { ...clone.options, env, input: `${commits.join("\n")}\n` });
  await keepCommits(clone, commits);
}

/** One commit that is gone fails a whole fetch, so a batch that is refused is halved. Returns any other failure. */
async function fetchRemote(url: string, clone: Repository, asked: string[]): Promise<string | undefined> {
  // No server gives out a commit by the start of its hash.
  const branches = await fetchFrom(url, clone, asked.some(isShort) ? ["refs/heads/*"] : []);
  if (branches && !branches.ok) return firstLine(branches.stderr);
  const commits = asked.filter((commit) => !isShort(commit));
  const batches = Array.from({ length: Math.ceil(commits.length / BATCH) }, (_, index) =>
    commits.slice(index * BATCH, (index + 1) * BATCH),
  );
  let hasBranches = false;
  for (let batch = batches.pop(); batch; batch = batches.pop()) {
    const wanted = await clone.lacking(batch);
    const result = await fetchFrom(url, clone, wanted);
    if (!result || result.ok) continue;
    if (!NO_SUCH_COMMIT.test(result.stderr)) return firstLine(result.stderr);
    const named = wanted.filter((commit) => result.stderr.includes(commit));
    if (!hasBranches && /unadvertised/.test(result.stderr)) {
      hasBranches = true;
      await fetchFrom(url, clone, ["refs/heads/*", "refs/pull/*/head", "refs/merge-requests/*/head"]);
      batches.push(wanted);
    } else if (named.length > 0) batches.push(wanted.filter((commit) => !named.includes(commit)));
    else if (wanted.length > 1) batches.push(wanted.slice(0, wanted.length >> 1), wanted.slice(wanted.length >> 1));
  }
  return undefined;
}

async function fetchFrom(source: string, clone: Repository, wanted: string[]): Promise<GitResult | undefined> {
  if (wanted.length === 0) return undefined;
  // New ref names each time: a lock file left by a killed fetch can then never block this one.
  const input = wanted.map((one) => `${one}:refs/kept/${randomUUID()}${one.includes("*") ? "/*" : ""}\n`).join("");
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--keep", "--stdin"];
  return tryGit(["-c", "protocol.version=2", "fetch", ...flags, "--", source], {
    ...clone.options,
    asUser: true,
    input,
  });
}
