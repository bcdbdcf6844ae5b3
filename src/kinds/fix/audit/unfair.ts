import { posix } from "node:path";
import { plainWords } from "../../../common/phrases.ts";
import { flagged } from "../../../domain/audit.ts";
import type { Task } from "../../../domain/task.ts";
import { affectsBehaviour } from "../../../repository/code/normalize.ts";
import { tryGit } from "../../../repository/git.ts";
import { Repository } from "../../../repository/repository.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { AuditCheck } from "../../auditing.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { newNames } from "../new-names.ts";
import { type ChangedFile, changedFiles, tokensIn, treesOf } from "./read-fix.ts";

/** Something that the tests take from the real fix, and that the base commit lacks. */
export interface TestRequirement {
  type: "name" | "file" | "text";
  text: string;
}

export const unfairCheck: AuditCheck<FixKey, FixSubmission> = {
  name: "unfair",
  version: 1,
  needs: "repository",
  async run(task, tools) {
    return { flags: flagged("unfair", omittedRequirements(await requirementsOf(task, tools), task.brief.prompt)) };
  },
};

/** A line of evidence for each requirement of the tests that the brief does not state. */
export function omittedRequirements(requirements: TestRequirement[], brief: string): string[] {
  const briefWords = plainWords(brief);
  const names = new Set(brief.match(/[\w$]+/g));
  const isStated = ({ type, text }: TestRequirement) => {
    if (type === "name") return names.has(text);
    return briefWords.includes(plainWords(type === "file" ? stemOf(text) : text));
  };
  return requirements
    .filter((requirement) => !isStated(requirement))
    .map(
      ({ type, text }) => `The tests need the ${type} \`${text}\`, which is in neither the brief nor the base commit.`,
    );
}

const stemOf = (path: string) => posix.parse(path.replace(/\/(__init__|index|mod)\.\w+$/, "")).name;

export async function requirementsOf(task: Task<FixKey>, tools: Tools): Promise<TestRequirement[]> {
  await using editor = await TreeEditor.open(tools.repository);
  const repository = new Repository(editor.gitDir);
  const { base, fixed, tested: withTests } = await treesOf(editor, task, tools);
  const tested = await withTests();
  const source = await changedFiles(editor, base, fixed, affectsBehaviour);
  const tests = await changedFiles(editor, fixed, tested, () => true);
  const paths = (files: ChangedFile[]) => files.flatMap(({ path, after }) => (after.text ? path : []));

  const trees = { base: await editor.read(base), fixed: await editor.read(tested) };
  const used = await newNames({ repository, baseCommit: base, ...trees, source: paths(source), tests: paths(tests) });
  const names = [...new Set(used.flatMap((newName) => newName.names))];
  const known = await repository.wordsIn(base, names);

  const testLines = tests.flatMap(({ edits }) => edits.flatMap(({ added }) => added)).join("\n");
  const files = source.filter(({ path, isNew }) => isNew && isNamedIn(testLines, path)).map(({ path }) => path);

  const oldFiles = [...source, ...tests].map(({ before }) => plainWords(before.text.replace(STRING_CONTINUATION, "")));
  const texts: string[] = [];
  for (const text of sharedTexts(source.flatMap(addedStrings), tests.flatMap(addedStrings)).slice(0, MAX_TEXTS)) {
    if (oldFiles.some((words) => words.includes(plainWords(text)))) continue;
    const inBase = await tryGit(["grep", "--quiet", "-i", "-I", "-F", "-e", text, base], editor.options);
    if (!inBase.ok) texts.push(text);
  }
  return [
    ...names.filter((name) => !known.has(name)).map((text): TestRequirement => ({ type: "name", text })),
    ...files.map((text): TestRequirement => ({ type: "file", text })),
    ...texts.map((text): TestRequirement => ({ type: "text", text })),
  ];
}

/** Whether code names a file, in full or as a module that it imports. */
function isNamedIn(code: string, path: string): boolean {
  const imports = code
    .split("\n")
    .filter((line) => /^\s*(from|import|use)\b|\b(require|import)\(|\bfrom ["']/.test(line));
  const isModule = !/\.(go|java)$/.test(path) && imports.some((line) => line.split(/[^\w-]+/).includes(stemOf(path)));
  return isModule || (code.includes(posix.basename(path)) && !/^(__init__|index|mod)\./.test(posix.basename(path)));
}

/** The seam of a string literal that goes on in the next line. */
const STRING_CONTINUATION = /["']\s*\+?\s*\n\s*\+?\s*f?["']/g;
const MAX_TEXTS = 40;
const MAX_STRINGS = 2000;
const TEST_DECLARATION = /^(it|test|describe|context|suite|specify|Run|DisplayName)$/;

/** The strings that a file gained, except tests' titles. In a file that we cannot parse, such as a snapshot, each line is one. */
function addedStrings(file: ChangedFile): string[] {
  const strings = file.edits.flatMap((edit) => {
    if (!file.grammar) return edit.added;
    const { added } = tokensIn(file, edit);
    return added.flatMap(({ type, text }, position) =>
      type === "string" && !TEST_DECLARATION.test(added[position - 1]?.text ?? "") ? text : [],
    );
  });
  return [...new Set(strings)].slice(0, MAX_STRINGS);
}

/** Where a value is put into a message, or a pattern passes over a part of one. */
const PLACEHOLDER = /\$?\{[^{}]*\}|%[-#\d.]*(\(\w+\))?[a-z]|\\[nrtdswb][*+]?|\.[*+]\??|\n/g;
const pieces = (text: string) => text.replace(PLACEHOLDER, "\0").replaceAll("\\", "").split("\0");

/** The runs of words that a test's string shares with one of the fix: three or more, or all that either has. */
function sharedTexts(fixStrings: string[], testStrings: string[]): string[] {
  const wanted = testStrings.flatMap(pieces).map(plainWords);
  const shared = fixStrings.flatMap((string) =>
    pieces(string).flatMap((piece) => {
      const words = [...piece.slice(0, 500).matchAll(/[\p{L}\p{N}_]+/gu)];
      for (let length = words.length; length > 0; length--) {
        for (let from = 0; from + length <= words.length; from++) {
          const first = words[from] as RegExpExecArray;
          const last = words[from + length - 1] as RegExpExecArray;
          const text = piece.slice(first.index, last.index + last[0].length);
          const run = plainWords(text);
          const isWhole = length === words.length;
          const isEnough = (other: string) =>
            length >= 3 ||
            (length === 2 && (isWhole || other === run)) ||
            (piece === string && isWhole && other === run);
          if (/\p{L}{3}/u.test(text) && wanted.some((other) => other.includes(run) && isEnough(other))) return text;
        }
      }
      return [];
    }),
  );
  return [...new Set(shared)];
}
