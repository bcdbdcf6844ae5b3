import { shortened } from "../../../common/words.ts";
import type { Finding } from "../../../domain/assessment.ts";
import { anyOf } from "../../../execution/patterns.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { addedLines, findingAt, type PatchedFile, type Rule, removedLines } from "./patch.ts";
import { firstLineOf, lastLineOf, readSyntax, wordsOf } from "./syntax.ts";

interface Comment {
  startLine: number;
  endLine: number;
  /** Without the comment's own signs. */
  lines: string[];
}

const DOCUMENTATION = /^(\/\/[/!]|\/\*[*!]|#[:!])/;
const DIRECTIVE = /^\s*(type:|noqa|pylint:|fmt:|pragma|eslint|@ts-|prettier-|biome-|go:|nolint|\+build|global )/;
const INTRODUCES_EXAMPLE = /\b(e\.g|i\.e|examples?|such as|like|equivalent|same as|becomes|instead of|usage)\b|:\s*$/i;
const INTRODUCES_OLD_CODE = /^\s*(old|original|previous|before|was|removed|disabled|todo|fixme)\b/i;
const STATEMENT = anyOf({
  call: /^\s*(await |defer |go )?[A-Za-z_$][\w$.]*!?\(.*[(),;{]$/,
  assignment: /^\s*((const|let|var) )?[A-Za-z_$][\w$.[\]"']*(, \w+)* (:|[-+|*])?= \S/,
  keyword: /^\s*(return|raise|throw|import|from|assert|del) \S/,
  block: /^\s*(if|for|while|def|func|function|with) .*[:{]$/,
});
const SHORTEST_COPY = 8;

/** The comments on added lines of their own. Neighbouring ones are joined. */
async function addedComments(file: PatchedFile): Promise<Comment[]> {
  const added = new Map(addedLines(file).map(({ line, text }) => [line, text.trim()]));
  if (![...added.values()].some((text) => /^(#|\/[/*])/.test(text))) return [];
  const comments: Comment[] = [];
  const removed = new Set(removedLines(file).map((text) => text.trim()));
  await readSyntax(file.path, file.after, (root) => {
    for (const node of root.descendantsOfType(["comment", "line_comment", "block_comment"])) {
      const startLine = firstLineOf(node);
      const text = node.text.trim();
      const line = added.get(startLine);
      if (!line || !text.startsWith(line) || removed.has(line) || DOCUMENTATION.test(text)) continue;
      const lines = text.replace(/^(#|\/\/|\/\*) ?|\s*\*\/$/g, "").split(/\r?\n/);
      const endLine = Math.min(lastLineOf(node), startLine + lines.length - 1);
      const previous = comments.at(-1);
      if (previous?.endLine === startLine - 1)
        Object.assign(previous, { endLine, lines: [...previous.lines, ...lines] });
      else comments.push({ startLine, endLine, lines });
    }
  });
  return comments;
}

async function parses(path: string, lines: string[]): Promise<boolean> {
  const indent = Math.min(...lines.map((line) => line.search(/\S/)));
  const code = lines.map((line) => line.slice(indent)).join("\n");
  const wrapped = /\.(go|rs|java)$/.test(path) ? `${path.endsWith(".go") ? "func f() " : ""}{\n${code}\n}` : code;
  return (await readSyntax(path, `${wrapped}\n`, (root) => !root.hasError)) ?? false;
}

async function isCode({ lines: all }: Comment, file: PatchedFile): Promise<boolean> {
  const lines = all.filter((line) => line.trim() !== "" && !DIRECTIVE.test(line));
  const start = lines.findIndex((line) => STATEMENT.test(line.trimEnd()));
  if (start < 0) return false;
  const prose = lines.slice(0, start);
  const isAnnounced = prose.some((line) => INTRODUCES_OLD_CODE.test(line));
  if (!isAnnounced && prose.some((line) => INTRODUCES_EXAMPLE.test(line))) return false;

  const code = lines.slice(start);
  const removed = new Set(removedLines(file).map((text) => text.trim()));
  if (code.some((line) => line.trim().length >= SHORTEST_COPY && removed.has(line.trim()))) return true;
  // One line after some prose is mostly the end of its sentence, and an indented one is a quotation.
  const isQuoted = prose.length > 0 && !isAnnounced && (code.length < 2 || /^\s/.test(code[0] ?? ""));
  if (isQuoted || !(await parses(file.path, code))) return false;

  // A formula or a sketch uses names that the file does not have.
  const comment = new Set(all.map((line) => line.trim()));
  const elsewhere = file.after.split("\n").filter((line) => !comment.has(line.trim().replace(/^(#|\/\/)\s*/, "")));
  const known = new Set([...wordsOf(file.before), ...wordsOf(elsewhere.join("\n")), "print", "console", "log"]);
  const names = wordsOf(code.join("\n").replace(/(["'`]).*?\1/g, ""));
  const isOneLineOfNotes = code.length === 1 && (names.length < 2 || names.every((name) => name.length <= 2));
  return !isOneLineOfNotes && names.filter((name) => known.has(name)).length >= 0.6 * names.length;
}

/** Tests are left out, since they often describe a case in the notation of code. */
export const commentedCode: Rule = async ({ files }, { isTest }) => {
  const findings: Finding[] = [];
  for (const file of files.filter(({ path }) => isProductCode(path) && !isTest(path))) {
    for (const comment of await addedComments(file)) {
      if (!(await isCode(comment, file))) continue;
      const text = `Commented-out code: ${shortened(comment.lines.join(" "), 100)}`;
      findings.push(findingAt(file.path, comment.startLine, text, comment.endLine));
    }
  }
  return findings;
};
