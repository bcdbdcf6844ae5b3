import type { Blobs } from "../../domain/blobs.ts";
import type { Task } from "../../domain/task.ts";
import { splitRust, withTestsOf } from "../../repository/code/rust-tests.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import { Repository } from "../../repository/repository.ts";
import { baseTree } from "../../repository/trees/base-tree.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import { withExamplesOf, withoutExamples } from "./doctests.ts";
import type { OfficialKey } from "./key.ts";
import { pytestFilesOf } from "./test-command.ts";

/** A task of SWE-smith, whose failing tests are the project's own and so stand in its tree. */
type SmithTask = Pick<Task, "base" | "basePatch"> & { key: OfficialKey };

export interface HiddenTests {
  /** The tree with the bug and all tests, and the one that an agent gets. */
  whole: string;
  shown: string;
  /** The test files that `shown` lacks. */
  removed: string[];
  /** The source files whose own tests or examples it lacks. */
  stripped: string[];
}

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Takes out each file that holds a failing test, with the passing tests in it, as SWE-smith does. A source file loses only its tests. */
export async function hideFailingTests(editor: TreeEditor, task: SmithTask, blobs: Blobs): Promise<HiddenTests> {
  const whole = await baseTree(editor, task, blobs);
  const tree = await editor.read(whole);
  const { failToPass, files } = task.key;
  const named = pytestFilesOf(failToPass).filter((path) => tree.has(path));
  const removed: string[] = [];
  const stripped: string[] = [];
  let shown = whole;
  for (const path of new Set([...named, ...(await filesDefining(editor, whole, failToPass))])) {
    const text = await tree.exactText(path);
    const isDoctest = text.includes(">>> ") && !/^\s*(async )?def test/m.test(text);
    if (isConventionalTest(path) || (named.includes(path) && !isDoctest && !files.includes(path))) {
      if (!files.includes(path)) removed.push(path);
      continue;
    }
    const source = path.endsWith(".rs") ? splitRust(text).source : withoutExamples(text);
    if (source === text) continue;
    stripped.push(path);
    shown = await editor.write(shown, path, source, tree.isExecutable(path));
  }
  shown = await editor.graft(shown, await editor.empty(), (path) => removed.includes(path));
  return { whole, shown, removed, stripped };
}

/** The files that define the tests whose ids name no file, and the tests that a listed file only inherits. */
async function filesDefining(editor: TreeEditor, treeish: string, ids: string[]): Promise<string[]> {
  const tree = await editor.read(treeish);
  const patterns = new Set<string>();
  for (const id of ids) {
    const [file] = pytestFilesOf([id]);
    if (!file) {
      for (const pattern of definitionsOf(id)) patterns.add(pattern);
      continue;
    }
    const name = /::(test\w*)(\[.*)?$/s.exec(id)?.[1];
    if (name && !(await tree.text(file)).includes(`def ${name}(`)) patterns.add(`def ${name}\\(`);
  }
  if (patterns.size === 0) return [];
  const found = await new Repository(editor.gitDir).filesMatching(treeish, ...patterns);
  return found.filter((path) => isConventionalTest(path) || path.endsWith(".rs"));
}

const GO_SUBTEST = /^(Test\w*)\//.source;
const UNITTEST_METHOD = /^(\w+) \(/.source;
const LAST_NAME = /(?:^|::|[#.])(\w+)(?:\(\))?$/.source;
const FUNCTION_NAME = new RegExp(`${GO_SUBTEST}|${UNITTEST_METHOD}|${LAST_NAME}`);

/** Patterns for the line that defines a test: as a function of that name, or by a title that ends its id. */
function definitionsOf(id: string): string[] {
  const name = FUNCTION_NAME.exec(id)?.slice(1).find(Boolean);
  const words = id.replace(/^- /, "").split(" ");
  const titles = words.map((_, start) => escaped(words.slice(start).join(" "))).filter(Boolean);
  return [
    ...(name ? [`(^|[[:space:]])(func|fn|def|void) ${name}[(<]`] : []),
    ...titles.map((title) => `(^|[^[:alnum:]_])(it|test)(\\.[a-z]+)?\\(["'\`]${title}["'\`]`),
  ];
}

/**
 * A patch to what an agent was shown, as a patch to the whole tree. Its edits to the hidden files and to other listed
 * tests are left out. A patch that does not apply to what was shown is given back as it is.
 */
export async function withTestsRestored(
  patch: Buffer,
  task: SmithTask,
  { repository, blobs }: { repository: Repository; blobs: Blobs },
): Promise<Buffer> {
  await using editor = await TreeEditor.open(repository);
  const { whole, shown, removed, stripped } = await hideFailingTests(editor, task, blobs);
  const onShown = await editor.apply(shown, patch);
  const applied = "tree" in onShown ? onShown : await editor.apply(whole, patch);
  if ("refusal" in applied) return patch;

  const original = await editor.read(whole);
  const namesFiles = pytestFilesOf(task.key.failToPass).length > 0;
  // A new test of Go may take the name of a hidden one, and the package would then not compile.
  const isListed = (path: string) =>
    !namesFiles && isConventionalTest(path) && (original.has(path) || path.endsWith("_test.go"));
  let tree = await editor.graft(
    applied.tree,
    whole,
    (path) => removed.includes(path) || (isListed(path) && !task.key.files.includes(path)),
  );
  const submitted = await editor.read(applied.tree);
  for (const path of stripped.filter((one) => submitted.has(one))) {
    const text = withOwnTests(path, await submitted.exactText(path), await original.exactText(path));
    tree = await editor.write(tree, path, text, submitted.isExecutable(path));
  }
  return await editor.diff(whole, tree);
}

/** `edited` with the tests that were taken out of `original`. A document is nothing but examples, so it is put back whole. */
function withOwnTests(path: string, edited: string, original: string): string {
  if (path.endsWith(".rs")) return withTestsOf(edited, original);
  return path.endsWith(".py") ? withExamplesOf(edited, original) : original;
}
