import { UserError } from "../../domain/errors.ts";
import { git, gitLine } from "../git.ts";
import type { Repository } from "../repository.ts";

export interface Commit {
  id: string;
  parents: string[];
  /** The committer date, in seconds. */
  time: number;
  authorTime: number;
  message: string;
}

const LARGEST_MB = 300;
const limit = {
  bytes: LARGEST_MB * 2 ** 20,
  error: () =>
    new UserError(
      "history-too-large",
      `The history has more than ${LARGEST_MB} MB of commit messages, or of changed paths.`,
      "Name a copy that holds only the part to benchmark, as `git subtree split` makes one.",
    ),
};

/** Every commit that `head` reaches, by id. */
export async function readCommits(repository: Repository, head: string): Promise<Map<string, Commit>> {
  const args = ["rev-list", "--encoding=UTF-8", "--format=%x00%H %ct %at %P%x00%B%x00", head, "--"];
  const fields = (await git(args, { ...repository.options, limit })).toString().split("\0");
  const commits = new Map<string, Commit>();
  for (let index = 1; index + 1 < fields.length; index += 3) {
    const [id = "", time, authorTime, ...parents] = (fields[index] as string).trim().split(" ");
    const message = (fields[index + 1] as string).replaceAll("\r\n", "\n").trim();
    commits.set(id, { id, parents, time: Number(time) || 0, authorTime: Number(authorTime) || 0, message });
  }
  return commits;
}

/** Reads only the first-parent commits, which is far quicker than `readCommits`. */
export async function readMainLine(repository: Repository, head: string): Promise<Pick<Commit, "id" | "parents">[]> {
  const ids = (await gitLine(["rev-list", "--first-parent", head, "--"], repository.options)).split("\n");
  return ids.map((id, at) => ({ id, parents: ids.slice(at + 1, at + 2) }));
}

/** The first-parent commits of `head` that `earlier` does not reach, oldest first. */
export async function readLineSince(
  repository: Repository,
  earlier: string,
  head: string,
): Promise<Pick<Commit, "id" | "parents">[]> {
  const args = ["rev-list", "--first-parent", "--parents", "--reverse", `${earlier}..${head}`, "--"];
  const lines = (await gitLine(args, repository.options)).split("\n").filter(Boolean);
  return lines.map((line) => line.split(" ")).map(([id = "", ...parents]) => ({ id, parents }));
}

/** The paths in which each commit differs from its first parent. A rename counts as both of its paths. */
export async function readChangedPaths(
  repository: Repository,
  commits: Pick<Commit, "id" | "parents">[],
): Promise<Map<string, string[]>> {
  if (commits.length === 0) return new Map();
  const input = commits.map(({ id, parents }) => `${[id, ...parents.slice(0, 1)].join(" ")}\n`).join("");
  const args = ["diff-tree", "--stdin", "-r", "-z", "--raw", "--root", "--no-renames"];
  const fields = (await git(args, { ...repository.options, input, limit })).toString().split("\0");
  const changed = new Map<string, string[]>();
  let paths: string[] = [];
  for (let index = 0; index < fields.length - 1; index++) {
    const field = fields[index] as string;
    if (field.startsWith(":")) paths.push(fields[++index] as string);
    else {
      paths = [];
      changed.set(field, paths);
    }
  }
  return changed;
}

/** The tags that look like a version, by their commits. */
export async function readTags(repository: Repository): Promise<Map<string, string>> {
  const format = "--format=%(refname:strip=2) %(objectname) %(*objectname)";
  const lines = `${await git(["for-each-ref", "--sort=version:refname", format, "refs/tags"], repository.options)}`;
  return new Map(
    lines.split("\n").flatMap((line) => {
      const [name = "", id = "", peeled] = line.split(" ");
      return /^\w[\w.+-]*\d\.\d[\w.+-]*$|^\d\.\d[\w.+-]*$/.test(name) ? [[peeled || id, name]] : [];
    }),
  );
}
