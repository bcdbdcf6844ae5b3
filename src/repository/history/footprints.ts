import type { Change } from "../../domain/change.ts";
import { sum } from "../../domain/metric.ts";
import { isCode } from "../code/normalize.ts";
import { type FileDiff, parseDiff } from "../diffs/parse-diff.ts";
import { type GitOptions, git } from "../git.ts";
import { readSizes } from "./sizes.ts";

/** A change with its edits to code, tests included. */
export interface Footprint {
  change: Change;
  files: FileDiff[];
}

const BATCH = 100;
/** A larger change is a sweep over the code, or brings in code that was written elsewhere. */
const MOST_FILES = 40;
const MOST_LINES = 5000;

/** Reads the changes that edit code, in their order and a batch at a time. It leaves out the very large ones. */
export async function* readFootprints(options: GitOptions, changes: Change[]): AsyncGenerator<Footprint> {
  const ofCode = changes.filter(({ base, paths }) => {
    const files = paths.filter(isCode).length;
    return base !== null && files > 0 && files <= MOST_FILES;
  });
  for (let start = 0; start < ofCode.length; start += BATCH) {
    const batch = ofCode.slice(start, start + BATCH);
    const sizes = await readSizes(options, batch);
    const linesOf = ({ commit }: Change) =>
      sum((sizes.get(commit) ?? []).map(({ path, lines }) => (isCode(path) ? lines : 0)));
    const wanted = batch.filter((change) => linesOf(change) <= MOST_LINES);
    const diffs = await readCodeDiffs(options, wanted);
    for (const change of wanted) yield { change, files: diffs.get(change.commit) ?? [] };
  }
}

async function readCodeDiffs(options: GitOptions, changes: Change[]): Promise<Map<string, FileDiff[]>> {
  const input = changes.map(({ commit, base }) => `${commit} ${base}\n`).join("");
  const endings = changes.flatMap(({ paths }) => paths.filter(isCode).flatMap((path) => /\.\w+$/.exec(path) ?? []));
  const globs = [...new Set(endings)].map((ending) => `*${ending}`);
  const args = ["-c", "core.quotePath=false", "diff-tree", "--stdin", "-r", "-p", "-M", "-U2"];
  const env = { ...options.env, GIT_LITERAL_PATHSPECS: "0" };
  const output = `${await git([...args, "--", ...globs], { ...options, env, input })}`;
  // Each diff follows a line that holds only its commit.
  const [, ...pieces] = output.split(/(?<=^|\n)([0-9a-f]{40,64})\n/);
  const diffs = new Map<string, FileDiff[]>();
  for (let index = 0; index < pieces.length; index += 2) {
    const files = parseDiff((pieces[index + 1] as string).trimEnd()).filter(({ path }) => isCode(path));
    diffs.set(pieces[index] as string, files);
  }
  return diffs;
}
