import { listSome } from "../../../common/words.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { testFileMatcher } from "../../../repository/history/test-files.ts";
import { Repository } from "../../../repository/repository.ts";
import { replayChange } from "../../../repository/trees/replay-change.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../../kind.ts";
import type { FixCandidate } from "../candidate.ts";
import { JOINED, type ProvedKey } from "../key.ts";
import { type Description, descriptionOf, makeTask } from "../proof/make-task.ts";
import { joinedBrief } from "./joined-brief.ts";
import { joinedSubject } from "./joined-candidates.ts";
import type { Part } from "./part.ts";

/**
 * Makes one task of several changes. It starts before the first of them, and its fix and its tests are their edits
 * alone. So the commits between them are neither asked for nor seen.
 */
export async function makeJoinedTask(candidate: FixCandidate, all: Part[], tools: Tools): Promise<Proved<ProvedKey>> {
  await using editor = await TreeEditor.open(tools.repository);
  const { tree, parts } = await replayParts(editor, candidate, all);
  const paths = (await editor.differences(candidate.base, tree)).map(({ path }) => path);
  const { change } = parts.at(-1) as Part;
  const joined = { ...candidate, change, paths, subject: joinedSubject(parts) };
  // The new tree is only in the editor's store, through which the repository's objects can be seen too.
  const tested = { repository: new Repository(editor.gitDir), tree };
  const task = await makeTask(joined, tools, tested, await describeParts(parts, tools.repository));
  return {
    ...task,
    // A model that has seen the first part knows some of the answer.
    date: (parts[0] as Part).date,
    title: joined.subject,
    tags: [...task.tags, JOINED],
    parts: parts.map((part) => part.change),
  };
}

/** Leaves out each part whose code or tests cannot do without a commit that is no part. */
async function replayParts(editor: TreeEditor, { base, settings }: FixCandidate, all: Part[]) {
  const isTest = testFileMatcher(settings.tests);
  const parts: Part[] = [];
  const blocked: string[] = [];
  let tree = base;
  for (const part of all) {
    const replayed = await replayChange(editor, tree, part);
    const conflicts = replayed.conflicts.filter((path) => isCode(path) || isTest(path));
    blocked.push(...conflicts);
    if (conflicts.length > 0) continue;
    tree = replayed.tree;
    parts.push(part);
  }
  if (parts.length > 1) return { tree, parts };
  const files = listSome([...new Set(blocked)]);
  throw new Drop("not-joinable", `Its later changes rewrite what other commits wrote in ${files}.`);
}

async function describeParts(parts: Part[], repository: Repository): Promise<Description> {
  const descriptions: Description[] = [];
  for (const part of parts) {
    const trees = { base: await repository.tree(part.base), fixed: await repository.tree(part.change) };
    const description = await descriptionOf(part, trees);
    if (description) descriptions.push(description);
  }
  const texts = [...new Set(descriptions.map(({ text }) => text))];
  if (texts.length === 0) throw new Drop("no-brief", "Neither their messages nor a changelog say what the changes do.");
  return {
    text: joinedBrief(texts),
    sources: [...new Set(descriptions.flatMap(({ sources }) => sources))],
  };
}
