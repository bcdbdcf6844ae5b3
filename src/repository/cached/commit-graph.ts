import { groupBy } from "../../common/grouping.ts";
import { memo } from "../../common/memo.ts";
import { git, gitLine } from "../git.ts";
import type { Repository } from "../repository.ts";

/** What an object store holds, whatever its refs say: each object's type, by id. */
export type Objects = Map<string, string>;

export interface CommitNode {
  id: string;
  tree: string;
  parents: string[];
}

const BATCH = 5000;
const SUBTREE = "40000";
const SUBMODULE = "160000";

export async function objectsIn({ options }: Repository): Promise<Objects> {
  const args = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname) %(objecttype)"];
  const lines = (await gitLine(args, options)).split("\n").filter((line) => line !== "" && !line.endsWith(" missing"));
  return new Map(lines.map((line) => line.split(" ") as [string, string]));
}

export async function commitsIn(repository: Repository, objects: Objects): Promise<CommitNode[]> {
  const ids = [...objects].flatMap(([id, type]) => (type === "commit" ? id : []));
  const commits: CommitNode[] = [];
  for await (const [id, content] of contentsOf(repository, ids)) {
    const [header = ""] = content.toString("latin1").split("\nauthor ", 1);
    const [tree = "", ...parents] = header.match(/(?<=^(?:tree|parent) )\w+$/gm) ?? [];
    commits.push({ id, tree, parents });
  }
  return commits;
}

/** The ids of the commits whose ancestors are all among `commits`. */
export function withWholeHistory(commits: CommitNode[]): Set<string> {
  const whole = new Set(commits.map(({ id }) => id));
  const links = commits.flatMap(({ id, parents }) => parents.map((parent) => ({ id, parent })));
  const children = groupBy(links, ({ parent }) => parent);
  const lacking = new Set([...children.keys()].filter((parent) => !whole.has(parent)));
  for (const parent of lacking) {
    whole.delete(parent);
    for (const { id } of children.get(parent) ?? []) lacking.add(id);
  }
  return whole;
}

/** Returns a function that tells whether a commit's files can all be read. `isLost` judges a blob that is not held. */
export async function completenessOf(
  repository: Repository,
  commits: CommitNode[],
  { objects, isLost }: { objects: Objects; isLost(blob: string): boolean },
): Promise<(commit: CommitNode) => boolean> {
  const trees = new Map<string, { subtrees: string[]; hasLostBlob: boolean }>();
  let level = commits.map(({ tree }) => tree);
  while (level.length > 0) {
    const unread = [...new Set(level)].filter((id) => objects.has(id) && !trees.has(id));
    level = [];
    for await (const [id, content] of contentsOf(repository, unread)) {
      const entries = entriesOfTree(content, id.length / 2).filter(({ mode }) => mode !== SUBMODULE);
      const subtrees = entries.filter(({ mode }) => mode === SUBTREE).map((entry) => entry.id);
      const hasLostBlob = entries.some((entry) => entry.mode !== SUBTREE && !objects.has(entry.id) && isLost(entry.id));
      trees.set(id, { subtrees, hasLostBlob });
      level.push(...subtrees);
    }
  }
  const known = new Map<string, boolean>();
  const isComplete = (id: string): boolean =>
    memo(known, id, () => {
      const tree = trees.get(id);
      return tree !== undefined && !tree.hasLostBlob && tree.subtrees.every(isComplete);
    });
  return ({ tree }) => isComplete(tree);
}

async function* contentsOf({ options }: Repository, ids: string[]): AsyncIterable<[id: string, content: Buffer]> {
  for (let first = 0; first < ids.length; first += BATCH) {
    const batch = ids.slice(first, first + BATCH);
    const input = `${batch.join("\n")}\n`;
    const output = await git(["cat-file", "--batch=%(objectsize)", "--buffer"], { ...options, input });
    let next = 0;
    for (const id of batch) {
      const start = output.indexOf("\n", next) + 1;
      const end = start + Number(output.toString("latin1", next, start));
      yield [id, output.subarray(start, end)];
      next = end + 1;
    }
  }
}

/** Each entry of a tree object is a mode, a space, a name, a zero byte and the bytes of an id. */
function entriesOfTree(content: Buffer, idBytes: number): { mode: string; id: string }[] {
  const entries = [];
  for (let start = 0; start < content.length; ) {
    const idStart = content.indexOf(0, start) + 1;
    if (idStart === 0) break;
    const mode = content.toString("latin1", start, content.indexOf(" ", start)).replace(/^0/, "");
    start = idStart + idBytes;
    entries.push({ mode, id: content.toString("hex", idStart, start) });
  }
  return entries;
}
