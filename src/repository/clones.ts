import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { firstLine, lastLine } from "../common/lines.ts";
import type { Origin } from "../domain/benchmark.ts";
import { Fault, UserError } from "../domain/errors.ts";
import type { Progress } from "../domain/progress.ts";
import { CachedRepository } from "./cached/cached-repository.ts";
import { type GitResult, git, gitLine, tryGit } from "./git.ts";
import { corruptionIn, guardOf } from "./git-guards.ts";
import { type LocatedRepository, locate, URL_LIKE } from "./locate.ts";
import type { Repository } from "./repository.ts";
import { keepCommits } from "./transfer.ts";

/** What a server says of a commit that it does not have, or does not give out by its hash. */
const NO_SUCH_COMMIT =
  /not our ref|unadvertised object|couldn't find remote ref|no such remote ref|bad object|did not send all/i;
const UNREADABLE = ["not-a-repository", "damaged-repository"];
const BATCH = 200;

const lacksOnlyBlobs = ({ stderr }: GitResult) => /unable to read [0-9a-f]{40}/.test(stderr) && !corruptionIn(stderr);
const isShort = (commit: string) => commit.length < 40;

/** Our own copies of repositories, so that tasks outlive a rebase, a move or the removal of the user's. */
export class Clones {
  private readonly opened = new Map<string, { cached: CachedRepository; location: string }>();

  /** Each location's URL as the user typed it. It may hold a token, so it is kept only here. */
  private readonly urls = new Map<string, string>();

  constructor(
    private readonly cache: string,
    private readonly progress: Progress = () => {},
  ) {}

  /** Copies the history of `head` into the cache. */
  async keep(located: LocatedRepository, head: string): Promise<Origin> {
    const roots = await gitLine(["rev-list", "--first-parent", "--max-parents=0", head], located.repository.options);
    const origin = { id: roots, name: located.name, location: located.location };
    if (located.url) this.urls.set(origin.location, located.url);
    const clone = await this.open(origin);
    // A repair without the origin can leave a commit whose ancestors are gone.
    const { ok: hasHistory } = await tryGit(["rev-list", "--quiet", head], clone.options);
    if (!hasHistory) await copyFrom(located.repository, clone, [head]);
    return origin;
  }

  /** Copies the history of every branch into the cache, and returns the tips that it then has. */
  async keepBranches({ repository }: LocatedRepository, origin: Origin): Promise<string[]> {
    const listed = await gitLine(["rev-parse", "--branches", "--remotes"], repository.options);
    const tips = [...new Set(listed.split("\n").filter(Boolean))].sort();
    const { missing } = await this.obtain({ ...origin, location: repository.gitDir, remote: undefined }, tips);
    return tips.filter((tip) => !missing.includes(tip));
  }

  /** Gets the commits that the copy lacks from the origin, and tells which it still lacks, and why if that is known. */
  async obtain(origin: Origin, commits: string[]): Promise<{ missing: string[]; failure: string | undefined }> {
    const clone = await this.open(origin);
    if ((await clone.missingCommits(commits)).length === 0) return { missing: [], failure: undefined };
    const failure = await this.fetchInto(clone, origin, commits);
    if ((await clone.missingCommits(commits)).length > 0) await this.opened.get(origin.id)?.cached.recover();
    return { missing: await clone.missingCommits(commits), failure };
  }

  /** A repository that was kept or opened. */
  get(id: string): Repository {
    const opened = this.opened.get(id);
    if (!opened) throw new Error(`Repository ${id} was not opened.`);
    return opened.cached.repository;
  }

  /**
   * Opens the cached copy, which may be empty. Whenever damage is found, the copy is repaired: from the origin, or else by
   * `copyAll`, which fills an empty repository with all the commits that are needed.
   */
  async open(origin: Origin, copyAll?: (target: Repository) => Promise<void>): Promise<Repository> {
    const { id, location } = origin;
    if (this.opened.get(id)?.location === location) return this.get(id);
    const cached = await CachedRepository.open(join(this.cache, "repositories", id), {
      format: id.length === 64 ? "sha256" : "sha1",
      workTree: location && existsSync(join(location, ".git")) ? location : undefined,
      role: copyAll && "worker",
      refill: async (staging, tips) => {
        this.progress({ type: "note", text: `Repairing the cache's copy of ${origin.name || id}, which is damaged.` });
        if (!copyAll) return this.refill(staging, origin, tips);
        await copyAll(staging);
        return true;
      },
    });
    this.opened.set(id, { cached, location });
    return cached.repository;
  }

  /** Returns whether the origin gave anything. */
  private async refill(staging: Repository, origin: Origin, tips: string[]): Promise<boolean> {
    await this.fetchInto(staging, origin, tips);
    if (tips.length > 0 && (await staging.missingCommits(tips)).length === 0) return true;
    // A commit that only the cache holds may have lost objects that it shares with the origin's branches.
    for (const place of locationsOf(origin)) {
      const fetched = await fetchFrom(this.urls.get(place) ?? place, staging, ["HEAD", "refs/heads/*"]);
      if (fetched?.ok) return true;
    }
    return false;
  }

  /** Returns why the last place that was asked gave nothing, if that is known. */
  private async fetchInto(clone: Repository, origin: Origin, commits: string[]): Promise<string | undefined> {
    let failure: string | undefined;
    for (const place of locationsOf(origin)) {
      const missing = await clone.missingCommits(commits);
      if (missing.length === 0) break;
      failure = URL_LIKE.test(place)
        ? await fetchRemote(this.urls.get(place) ?? place, clone, missing)
        : await this.copy(place, clone, missing);
    }
    return failure;
  }

  private async copy(path: string, clone: Repository, commits: string[]): Promise<string | undefined> {
    try {
      const { repository } = await locate(path, this.cache);
      const absent = new Set(await repository.missingCommits(commits));
      const present: string[] = [];
      for (const commit of commits.filter((commit) => !absent.has(commit)))
        present.push(isShort(commit) ? ((await repository.commit(commit)) as string) : commit);
      await copyFrom(repository, clone, present);
      return undefined;
    } catch (error) {
      if (error instanceof UserError && UNREADABLE.includes(error.code)) return error.message;
      throw error;
    }
  }
}

function locationsOf({ location, remote }: Origin): string[] {
  return location === "" ? [] : [...new Set([location, remote || location])];
}

/** A repository may have lost its largest files, as one does that was pruned or copied in part. Git then refuses to send any. */
async function copyFrom(source: Repository, clone: Repository, commits: string[]): Promise<void> {
  let fetched = await fetchFrom(source.gitDir, clone, commits);
  if (fetched && !fetched.ok && !lacksOnlyBlobs(fetched)) {
    // The copy has been checked and is sound, so any damage is the source's.
    await guardOf(source.options)?.check(fetched.stderr);
    fetched = await fetchFrom(source.gitDir, clone, commits);
  }
  if (!fetched || fetched.ok) return;
  if (!lacksOnlyBlobs(fetched))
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
    const wanted = await clone.missingCommits(batch);
    const result = await fetchFrom(url, clone, wanted);
    if (!result || result.ok) continue;
    if (!NO_SUCH_COMMIT.test(result.stderr)) return firstLine(result.stderr);
    const named = wanted.filter((commit) => result.stderr.includes(commit));
    if (!hasBranches && /unadvertised/.test(result.stderr)) {
      hasBranches = true;
      await fetchFrom(url, clone, ["refs/heads/*", "refs/pull/*/head", "refs/merge-requests/*/head"]);
      batches.push(wanted);
    } else if (named.length > 0) {
      batches.push(wanted.filter((commit) => !named.includes(commit)));
    } else if (wanted.length > 1) {
      const half = Math.floor(wanted.length / 2);
      batches.push(wanted.slice(0, half), wanted.slice(half));
    }
  }
  return undefined;
}

async function fetchFrom(source: string, clone: Repository, wanted: string[]): Promise<GitResult | undefined> {
  if (wanted.length === 0) return undefined;
  // New ref names each time: a lock file left by a killed fetch can then never block this one.
  const input = wanted.map((ref) => `${ref}:refs/kept/${randomUUID()}${ref.includes("*") ? "/*" : ""}\n`).join("");
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--keep", "--stdin"];
  return tryGit(["-c", "protocol.version=2", "fetch", ...flags, "--", source], {
    ...clone.options,
    asUser: true,
    input,
  });
}
