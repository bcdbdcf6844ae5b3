import { posix } from "node:path";
import { groupBy } from "../../../../common/grouping.ts";
import { plainWords } from "../../../../common/phrases.ts";
import type { Task } from "../../../../domain/task.ts";
import { affectsBehaviour } from "../../../../repository/code/normalize.ts";
import { tryGit } from "../../../../repository/git.ts";
import { Repository } from "../../../../repository/repository.ts";
import { TreeEditor } from "../../../../repository/trees/tree-editor.ts";
import type { Tools } from "../../../tools.ts";
import type { FixKey } from "../../key.ts";
import { newNames } from "../../new-names.ts";
import { namesIn } from "../cleaning/how.ts";
import { MODEL_REWRITTEN } from "../origin.ts";
import { type ChangedFile, changedFiles, treesOf } from "../read-fix.ts";
import { changedDefinitions } from "./changed-definitions.ts";
import { holds, overlaps, type Span } from "./literals.ts";
import { addedStrings, STRING_CONTINUATION, sharedTexts } from "./messages.ts";
import { blockAround, blocksOfTest, type Expectation, readTests, type TestBlock } from "./read-tests.ts";
import { addedSpans, type Cause, choicesOf, type TestVersions, unexplainedValues, wordsOf } from "./values.ts";

/** A name, a file or a message that the tests take from the real fix. */
export interface NamedRequirement {
  type: "name" | "file" | "text";
  text: string;
}

/** A result that a test compares exactly. */
export interface ValueRequirement {
  type: "value";
  text: string;
  expectation: Expectation;
  causes: Cause[];
  versions: TestVersions;
}

/** A new or changed test, whose subject the brief must at least mention. */
export interface SubjectRequirement {
  type: "test";
  text: string;
  test: TestBlock;
  /** Its name, and the lines that the change adds to it. */
  code: string;
  /** The definitions that the fix changes, and that this code names. */
  uses: string[];
}

/** Something that the tests need, and that the base commit does not give. */
export type TestRequirement = NamedRequirement | ValueRequirement | SubjectRequirement;

const MAX_TEXTS = 40;

export async function requirementsOf(task: Task<FixKey>, tools: Tools): Promise<TestRequirement[]> {
  return (await readRequirements(task, tools)).requirements;
}

/** Only the tests that must start to pass are read. The test files come with the result, as far as we can parse them. */
export async function readRequirements(
  task: Task<FixKey>,
  tools: Tools,
): Promise<{ requirements: TestRequirement[]; testFiles: TestVersions[] }> {
  await using editor = await TreeEditor.open(tools.repository);
  const repository = new Repository(editor.gitDir);
  const { base, fixed, tested: withTests } = await treesOf(editor, task, tools);
  const tested = await withTests();
  const source = await changedFiles(editor, base, fixed, affectsBehaviour, "edits");
  const tests = await changedFiles(editor, fixed, tested, () => true, "edits");
  const testFiles = await versionsOf(tests);
  const allBlocks = testFiles.flatMap(({ after }) => after.blocks);
  const mustPass = new Set(task.key.failToPass.flatMap((id) => blocksOfTest(id, allBlocks)));
  // Code outside the tests counts, and so does all of it if the ids name no test.
  const counts = (test: TestBlock | undefined) =>
    test === undefined ||
    mustPass.size === 0 ||
    [...mustPass].some((inner) => inner.path === test.path && holds(test, inner));
  const countsAt = (file: ChangedFile, line: number) => {
    const blocks = testFiles.find((versions) => versions.file === file)?.after.blocks ?? [];
    return counts(blockAround(blocks, { first: line, last: line }));
  };
  const isInBase = async (text: string) =>
    (await tryGit(["grep", "--quiet", "-i", "-I", "-F", "-e", text, base], editor.options)).ok;

  const paths = (files: ChangedFile[]) => files.flatMap(({ path, after }) => (after.text ? path : []));
  const trees = { base: await editor.read(base), fixed: await editor.read(tested) };
  const used = await newNames({ repository, baseCommit: base, ...trees, source: paths(source), tests: paths(tests) });
  // One missing name stops a compiler, whichever test uses it.
  const isUsed = (name: string) =>
    tests.some((file) =>
      file.after.text
        .split("\n")
        .some((line, index) => line.includes(name) && (isCompiled(file) || countsAt(file, index + 1))),
    );
  const names = [...new Set(used.flatMap((newName) => newName.names))].filter(isUsed);
  const known = await repository.wordsIn(base, names);

  const testLines = tests.flatMap(({ edits }) => edits.flatMap(({ added }) => added)).join("\n");
  const files = source.filter(({ path, isNew }) => isNew && isNamedIn(testLines, path)).map(({ path }) => path);

  const choices = await choicesOf(source);
  const oldWords = new Set(source.flatMap(({ before }) => wordsOf(before.text)));
  const values = testFiles.flatMap((versions) =>
    unexplainedValues(versions, choices).flatMap(({ expectation, causes: all }): ValueRequirement[] => {
      const causes = all.filter(({ type, text }) => type !== "word" || !oldWords.has(text));
      if (causes.length === 0 || !counts(expectation.test)) return [];
      return [{ type: "value", text: expectation.code, expectation, causes, versions }];
    }),
  );
  const results = testFiles.flatMap(resultsOf).filter(({ expectation }) => counts(expectation.test));

  const oldFiles = [...source, ...tests].map(({ before }) => plainWords(before.text.replace(STRING_CONTINUATION, "")));
  const fixStrings = source.flatMap((file) => addedStrings(file));
  const testStrings = tests.flatMap((file) => addedStrings(file, (line) => countsAt(file, line)));
  // A model states values as rules in its own words, so only its screen can tell whether they are covered.
  // Of those values, a rule can still find the fix's messages.
  const isRewritten = task.tags.includes(MODEL_REWRITTEN);
  if (isRewritten) testStrings.push(...values.flatMap(({ expectation }) => expectation.strings));
  const texts: string[] = [];
  for (const text of sharedTexts(fixStrings, testStrings).slice(0, MAX_TEXTS)) {
    const isOld = oldFiles.some((words) => words.includes(plainWords(text))) || (await isInBase(text));
    if (!isOld) texts.push(text);
  }

  const changed = await changedDefinitions(source);
  const requirements = [
    ...names.filter((name) => !known.has(name)).map((text): TestRequirement => ({ type: "name", text })),
    ...files.map((text): TestRequirement => ({ type: "file", text })),
    ...texts.map((text): TestRequirement => ({ type: "text", text })),
    ...(isRewritten ? [] : [...values, ...results]),
    ...testFiles.flatMap((versions) => subjectsOf(versions, changed)).filter(({ test }) => mustPass.has(test)),
  ];
  return { requirements, testFiles };
}

/** Each new assertion. A brief that does not say what the result must be needs one of them as an example. */
function resultsOf(versions: TestVersions): ValueRequirement[] {
  const { file, after } = versions;
  const lines = file.after.text.split("\n");
  const added = addedSpans(file);
  const isNew = (span: Span) => added.some((other) => overlaps(other, span));
  const rows = after.expectations.filter((expectation) => expectation.isRow && !expectation.isGuess);
  const assertions = after.assertions.map((span): Expectation => {
    const holder = lines
      .slice(span.first - 1, span.last)
      .join("\n")
      .trim();
    const nothing = { strings: [], numbers: [], exception: undefined, isRow: false, isVariable: false, isGuess: false };
    return { ...span, ...nothing, code: holder, holder, subject: "", test: blockAround(after.blocks, span) };
  });
  const causes: Cause[] = [{ type: "result", text: "" }];
  return [...rows, ...assertions]
    .filter(isNew)
    .map((expectation) => ({ type: "value", text: expectation.code, expectation, causes, versions }));
}

function subjectsOf({ file, after }: TestVersions, changed: Set<string>): SubjectRequirement[] {
  const added = file.edits.flatMap(({ newLine, added }) =>
    added.map((text, index) => ({
      text,
      test: blockAround(after.blocks, { first: newLine + index, last: newLine + index }),
    })),
  );
  const written = added.filter(({ text }) => /\w/.test(text));
  return [...groupBy(written, ({ test }) => test)].flatMap(([test, lines]) => {
    if (!test) return [];
    const titles = after.blocks.filter((block) => holds(block, test)).map(({ name }) => name);
    const code = [...titles, ...lines.map(({ text }) => text)].join("\n");
    return { type: "test", text: test.name, test, code, uses: namesIn(code).filter((name) => changed.has(name)) };
  });
}

export const isCompiled = ({ path }: ChangedFile) => !/\.(py|[cm]?jsx?)$/.test(path);

async function versionsOf(files: ChangedFile[]): Promise<TestVersions[]> {
  const versions: TestVersions[] = [];
  for (const file of files) {
    const before = await readTests(file.path, file.grammar, file.before.text);
    const after = await readTests(file.path, file.grammar, file.after.text);
    if (before && after) versions.push({ file, before, after });
  }
  return versions;
}

export const stemOf = (path: string) => posix.parse(path.replace(/\/(__init__|index|mod)\.\w+$/, "")).name;

/** Whether code names a file, in full or as a module that it imports. */
function isNamedIn(code: string, path: string): boolean {
  const imports = code
    .split("\n")
    .filter((line) => /^\s*(from|import|use)\b|\b(require|import)\(|\bfrom ["']/.test(line));
  const isModule = !/\.(go|java)$/.test(path) && imports.some((line) => line.split(/[^\w-]+/).includes(stemOf(path)));
  return isModule || (code.includes(posix.basename(path)) && !/^(__init__|index|mod)\./.test(posix.basename(path)));
}
