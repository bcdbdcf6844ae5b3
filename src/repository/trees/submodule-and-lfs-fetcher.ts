import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { z } from "zod";
import { CommitPrefix, hashBytes } from "../../common/hash.ts";
import { CachedRepository } from "../cached/cached-repository.ts";
import { gitLine, tryGit } from "../git.ts";
import { URL_LIKE } from "../locate.ts";
import type { Repository } from "../repository.ts";
import type { Tree } from "./tree.ts";

/** The way to a submodule, from the outside in: each step is a commit, and a name in its `.gitmodules`. */
export const SubmoduleRoute = z.array(z.object({ commit: CommitPrefix, name: z.string() }));
export type SubmoduleRoute = z.infer<typeof SubmoduleRoute>;

/** Fetches the submodules and Git LFS files that a tree points to. */
export interface SubmoduleAndLfsFetcher {
  /** Puts the commit into the clone's `submoduleStore`, if it is available. */
  bringSubmodule(commit: string, trail: SubmoduleRoute): Promise<void>;
  /** The content of a Git LFS pointer, if it is available. The caller checks it. */
  largeFile(id: string, pointer: string): Promise<Buffer>;
}

/** Where a repository came from: its git folder on this machine, if it has one, and what relative addresses start at. */
interface Upstream {
  gitDir: string | undefined;
  location: string;
}

export const largeFilePath = (gitDir: string, id: string) =>
  join(gitDir, "lfs/objects", id.slice(0, 2), id.slice(2, 4), id);

/** Undefined if it is missing or damaged. */
export async function readLargeFile(gitDir: string, id: string): Promise<Buffer | undefined> {
  const content = await readFile(largeFilePath(gitDir, id)).catch(() => undefined);
  return content && hashBytes(content) === id ? content : undefined;
}

export async function submoduleStore(clone: Repository): Promise<Repository> {
  return (await CachedRepository.open(join(clone.gitDir, "submodules"), { format: "sha1" })).repository;
}

export async function submodulesIn(tree: Tree, { options }: Repository) {
  const input = await tree.text(".gitmodules");
  const { stdout } = await tryGit(["config", "--file", "-", "--list", "-z"], { ...options, input });
  const values = new Map(`${stdout}`.split("\0").map((entry) => entry.split("\n", 2) as [string, string]));
  return [...values].flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    return name && !name.includes("..") ? { name, path, url: values.get(`submodule.${name}.url`) ?? "" } : [];
  });
}

/** Fetches from the user's own copy first, and then from its remote. `location` is where the clone was made from. */
export function localFetcher(clone: Repository, location: string): SubmoduleAndLfsFetcher {
  let found: Promise<Upstream> | undefined;
  const origin = () => (found ??= upstreamOf(location));
  return {
    async bringSubmodule(commit, trail) {
      const store = await submoduleStore(clone);
      let upstream = await origin();
      for (const [depth, { commit: outer, name }] of trail.entries()) {
        const declared = await submodulesIn(await (depth === 0 ? clone : store).tree(outer), store);
        const url = declared.find((submodule) => submodule.name === name)?.url;
        if (url === undefined) return;
        upstream = {
          gitDir: upstream.gitDir && join(upstream.gitDir, "modules", name),
          location: /^\.\.?\//.test(url) ? resolveRelativeUrl(upstream.location, url) : url,
        };
      }
      await fetchCommit(store, commit, upstream);
    },

    async largeFile(id, pointer) {
      const { gitDir, location: url } = await origin();
      for (const folder of gitDir ? [clone.gitDir, gitDir] : [clone.gitDir]) {
        const content = await readLargeFile(folder, id);
        if (content) return content;
      }
      const args = ["-c", `remote.origin.url=${url}`, "lfs", "smudge"];
      return (await tryGit(args, { ...unattended(clone), input: pointer })).stdout;
    },
  };
}

function unattended({ options }: Repository) {
  return { ...options, asUser: true, env: { ...options.env, GIT_TERMINAL_PROMPT: "0" } };
}

async function upstreamOf(location: string): Promise<Upstream> {
  if (!location || !existsSync(location)) return { gitDir: undefined, location };
  const options = { cwd: location, asUser: true };
  const gitDir = await gitLine(["rev-parse", "--path-format=absolute", "--git-common-dir"], options).catch(
    () => undefined,
  );
  const remote = `${(await tryGit(["config", "remote.origin.url"], options)).stdout}`.trim();
  return { gitDir, location: remote || location };
}

function resolveRelativeUrl(location: string, relative: string): string {
  if (!URL_LIKE.test(location)) return resolve(location, relative);
  const [, host, path = ""] = /^(\w+:\/\/[^/]*|[^:]*:)(.*)/.exec(location) ?? [];
  return host + posix.join(path, relative);
}

/** A server that gives out no commit by its hash is asked for its branches. */
async function fetchCommit(store: Repository, commit: string, { gitDir, location }: Upstream): Promise<void> {
  const sources = gitDir && existsSync(gitDir) ? [gitDir, location] : [location];
  for (const source of sources.filter(Boolean)) {
    for (const wanted of [`${commit}:refs/kept/${commit}`, `+refs/heads/*:refs/branches/${commit}/*`]) {
      if (await store.commit(commit)) return;
      const args = ["-c", "protocol.version=2", "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--keep"];
      await tryGit([...args, "--", source, wanted], unattended(store));
    }
  }
}
