import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Origin } from "../core/benchmark.ts";
import { UserError } from "../core/errors.ts";
import { fillOnce } from "../core/scratch.ts";
import { git, gitLine } from "./git.ts";
import { type Located, locate } from "./locate.ts";
import { Repository } from "./repository.ts";

/** Our own copies of repositories, so that tasks outlive a rebase, a move or the removal of the user's. */
export class Clones {
  private readonly opened = new Map<string, Repository>();

  constructor(private readonly cache: string) {}

  /** Copies the history of `head` into the cache. */
  async keep(located: Located, head: string): Promise<Origin> {
    const roots = await gitLine(["rev-list", "--first-parent", "--max-parents=0", head], located.repository.options);
    const origin = { id: roots, name: located.name, location: located.location };
    await this.fetch(origin, located.repository, [head]);
    return origin;
  }

  /** Makes sure that the copy holds `commits`, going back to the origin if the cache was emptied. */
  async restore(origin: Origin, commits: string[]): Promise<void> {
    const clone = await this.open(origin, undefined);
    const missing = await missingFrom(clone, commits);
    if (missing.length === 0) return;
    const gone = new UserError(
      "repository-gone",
      `The cache lacks commits of ${origin.name}, and ${origin.location} does not have them.`,
      "Build the benchmark again from a clone that has them.",
    );
    const { repository } = await locate(origin.location, this.cache).catch((error: unknown) => {
      throw error instanceof UserError && error.code === "not-a-repository" ? gone : error;
    });
    if ((await missingFrom(repository, missing)).length > 0) throw gone;
    await this.fetch(origin, repository, missing);
  }

  /** A repository that was kept or restored. */
  get(id: string): Repository {
    const repository = this.opened.get(id);
    if (!repository) throw new Error(`Repository ${id} was not opened.`);
    return repository;
  }

  private async open(origin: Origin, workTree: string | undefined): Promise<Repository> {
    const folder = await fillOnce(join(this.cache, "repositories", origin.id), async (cwd) => {
      const format = origin.id.length === 64 ? "sha256" : "sha1";
      await git(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`], { cwd });
    });
    const checkout = existsSync(join(origin.location, ".git")) ? origin.location : undefined;
    const repository = new Repository(folder, workTree ?? checkout);
    this.opened.set(origin.id, repository);
    return repository;
  }

  private async fetch(origin: Origin, source: Repository, commits: string[]): Promise<void> {
    const clone = await this.open(origin, source.workTree);
    const missing = await missingFrom(clone, commits);
    if (missing.length === 0) return;
    // New ref names each time: a lock file left by a killed fetch can then never block this one.
    const input = missing.map((commit) => `${commit}:refs/kept/${randomUUID()}\n`).join("");
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--keep", "--stdin"];
    await git(["-c", "protocol.version=2", "fetch", ...flags, source.gitDir], {
      ...clone.options,
      asUser: true,
      input,
    });
  }
}

async function missingFrom(repository: Repository, commits: string[]): Promise<string[]> {
  const input = [...new Set(commits)].map((commit) => `${commit}\n`).join("");
  const answers = await gitLine(["cat-file", "--batch-check"], { ...repository.options, input });
  return answers.split("\n").flatMap((line) => (line.endsWith(" missing") ? line.split(" ", 1) : []));
}
