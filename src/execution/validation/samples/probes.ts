import { posix } from "node:path";
import { folderOf, inFolder, isUnder } from "../../../common/folders.ts";
import { groupBy } from "../../../common/grouping.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { TestRun } from "../../runners/test-run.ts";
import type { SampleCandidate } from "./layout.ts";
import { commentSign } from "./mentions.ts";

/** A tree that has the real fix and its tests, and a way to run those on a variant of it. */
export interface Probing {
  editor: TreeEditor;
  tree: string;
  run(tree: string): Promise<TestRun>;
}

/** Each probe takes up to two runs. The files of further groups count as source. */
const MOST_PROBES = 8;
const NONSENSE = "<{[ This is not what the file held.\n";

/** Returns the candidates that are samples. A doubt is settled by running the tests on an altered tree. */
export async function confirmSamples(candidates: SampleCandidate[], probing: Probing): Promise<SampleCandidate[]> {
  const doubtful = candidates.filter(({ doubt }) => doubt);
  if (doubtful.length === 0) return candidates;
  // Passes are counted, since an id may hold the path that a probe changes.
  const passesOn = async (tree: string) => (await probing.run(tree)).withStatus("passed").length;
  const usualPasses = await passesOn(probing.tree);
  // The second run keeps a flaky test from deciding.
  const breaks = async (tree: string) => (await passesOn(tree)) < usualPasses && (await passesOn(tree)) < usualPasses;

  const isSample = async (group: SampleCandidate[]) => {
    const { doubt } = group[0] as SampleCandidate;
    if (doubt === "read-as-text") return breaks(await withComments(group, probing));
    if (doubt === "read-by-product" && (await breaks(await withTestsRedirected(group, probing)))) return false;
    return breaks(await withNonsense(group, probing));
  };
  const groups = groupBy(doubtful, groupOf);
  const samples = new Set(candidates.filter(({ doubt }) => !doubt));
  for (const group of [...groups.values()].slice(0, MOST_PROBES))
    if (await isSample(group)) for (const candidate of group) samples.add(candidate);
  return candidates.filter((candidate) => samples.has(candidate));
}

/** Files of one type in one place are decided together. Input that is code goes with the code expected from it. */
export function groupOf({ doubt, place, path }: SampleCandidate): string {
  const folder = place === path ? folderOf(path) : place;
  return [doubt, folder, doubt === "read-as-text" ? "" : posix.extname(path)].join("\0");
}

/** A test breaks if anything reads one of the files. */
async function withNonsense(group: SampleCandidate[], { editor, tree }: Probing): Promise<string> {
  const first = (group[0] as SampleCandidate).path;
  const written = await editor.write(tree, first, NONSENSE);
  const entry = `100644 ${(await editor.read(written)).id(first)}`;
  return editor.edit(
    written,
    group.map(({ path }) => ({ entry, rawPath: asRaw(path) })),
  );
}

/** A comment changes nothing for code that is run, so a test breaks only if it compares the text. */
async function withComments(group: SampleCandidate[], { editor, tree }: Probing): Promise<string> {
  const files = await editor.read(tree);
  let altered = tree;
  for (const [index, { path }] of group.entries()) {
    const text = await files.exactText(path);
    altered = await editor.write(altered, path, `${text}\n${commentSign(path)} Note ${index}\n`);
  }
  return altered;
}

/** Points the tests at a copy, and removes the files. A test breaks only if something else looks for them there. */
async function withTestsRedirected(group: SampleCandidate[], { editor, tree }: Probing): Promise<string> {
  const files = await editor.read(tree);
  const leaving = new Set(group.map(({ path }) => path));
  const entries = await editor.differences(await editor.empty(), tree);
  let altered = await editor.graft(tree, await editor.empty(), (path) => leaving.has(path));
  const texts = new Map<string, string>();
  for (const [place, candidates] of groupBy(group, (candidate) => candidate.place)) {
    const name = posix.basename(place);
    const copy = inFolder(folderOf(place), `copy_of_${name}`);
    const copies = entries
      .filter(({ path }) => isUnder(path, place))
      .map(({ path, entry }) => ({ entry, rawPath: asRaw(copy + path.slice(place.length)) }));
    altered = await editor.edit(altered, copies);
    const inString = new RegExp(`(?<=["'\`/])${name.replace(/[^\w]/g, "\\$&")}(?=["'\`/])`, "g");
    for (const reader of new Set(candidates.flatMap(({ readers }) => readers))) {
      const text = texts.get(reader) ?? (await files.exactText(reader));
      texts.set(reader, text.replace(inString, "copy_of_$&"));
    }
  }
  for (const [reader, text] of texts) altered = await editor.write(altered, reader, text, files.isExecutable(reader));
  return altered;
}

function asRaw(path: string): string {
  return Buffer.from(path).toString("latin1");
}
