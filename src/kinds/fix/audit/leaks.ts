import type { Task } from "../../../domain/task.ts";
import { normalizedLines } from "../../../repository/code/normalize.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { editsIn } from "../../../repository/diffs/hunks.ts";
import { parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { fileText } from "../../../repository/diffs/read-diff.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey } from "../key.ts";
import { type Internals, namesIn } from "./cleaning/how.ts";

const tokensIn = (text: string) => text.replace(/['`]/g, '"').match(/[\p{L}\p{N}_$]+|[^\s;\\]/gu) ?? [];
const joined = (tokens: string[]) => ` ${tokens.join(" ")} `;

const MODIFIERS = /(export\s+|pub\S*\s+|public\s+|default\s+|async\s+|static\s+)*/.source;
const DECLARING_KEYWORD = /(def|class|function|func|fn|interface|type|import|from|use)\b/.source;
const SIGNATURE = /[^=]*($|\(|=\s*[({]?$)/.source;
const DECORATOR_STRING_OR_COMMENT = /^[@"'`*#]|^[fr]["']|^\/[/*]/.source;
/** Lines that leak no solution, since a brief may give the interface and the messages that it asks for. */
const NO_SOLUTION = new RegExp(`^${MODIFIERS}${DECLARING_KEYWORD}${SIGNATURE}|${DECORATOR_STRING_OR_COMMENT}`);
const MAX_LINE_TOKENS = 60;
/** How many tokens a quotation needs to be no accident. A part of a line needs more than a whole line. */
const MIN_LINE_TOKENS = 4;
const MIN_PART_TOKENS = 8;

/** What a brief could give away of the real fix. */
export interface Solution {
  /** Evidence that a text holds code which only the real fix has. */
  leaksIn(text: string): string[];
  internals: Internals;
  /** The words and numbers on the lines that the hidden tests add. */
  testWords: Set<string>;
}

/** Without the commit, old code is known only from the patch. */
export async function readSolution(task: Task<FixKey>, tools: Tools, hasCommit = true): Promise<Solution> {
  const files = parseDiff(`${await tools.blobs.get(task.key.patch)}`).filter(({ path }) => isProductCode(path));
  // Code that is also in the tests is only a use of the API, which a bug report may well show.
  const testPatch = `${await tools.blobs.get(task.key.testPatch)}`;
  const knownTexts = [testPatch];
  const texts = new Map<string, string>();
  for (const { oldPath, hunks } of files) {
    knownTexts.push(
      hunks.flatMap(({ lines }) => lines.flatMap((line) => (line[0] === "+" ? [] : line.slice(1)))).join("\n"),
    );
    if (hasCommit && !task.basePatch) texts.set(oldPath, await fileText(tools.repository.options, task.base, oldPath));
  }
  const knownTokens = joined(tokensIn([...knownTexts, ...texts.values()].join("\n")));
  const isLeak = (tokens: string[], briefTokens: string) => {
    const words = tokens.filter((token) => /\w/.test(token)).length;
    const isProse = /(^| )(\p{L}+ ){4}/u.test(`${tokens.join(" ")} `) && tokens.includes('"');
    const isCode = words >= 2 && tokens.some((token) => /^[-+*/%=<>!&|([?]$/.test(token)) && !isProse;
    return isCode && briefTokens.includes(joined(tokens)) && !knownTokens.includes(joined(tokens));
  };
  const addedCode = files.flatMap(({ path, oldPath, hunks }) =>
    hunks.flatMap((hunk) => {
      const newLines = hunk.lines.filter((line) => line[0] !== "-").map((line) => line.slice(1));
      // A hunk may start or end inside a comment, which shows only in the lines around it.
      const lines = texts.get(oldPath)?.split("\n") ?? [];
      const above = lines.slice(0, Math.max(0, hunk.oldStart - 1));
      const around = [...above, ...newLines, ...lines.slice(above.length + hunk.oldCount)];
      const essence = normalizedLines(path, around.join("\n")).slice(above.length);
      return editsIn([hunk]).flatMap(({ newLine, added }) =>
        added.flatMap((line, index) => {
          const isCode = essence[newLine + index - hunk.newStart + 1];
          return isCode ? { place: `${path}:${newLine + index}`, line: line.trim() } : [];
        }),
      );
    }),
  );
  const quotable = addedCode
    .filter(({ line }) => !NO_SOLUTION.test(line))
    .map((added) => ({ ...added, parts: quotablePartsOf(added.line) }));
  const leaksIn = (text: string) => {
    const briefTokens = joined(tokensIn(text));
    return quotable
      .filter(({ parts }) => parts.some((part) => isLeak(part, briefTokens)))
      .map(({ place, line }) => `The brief holds ${place}: \`${line.slice(0, 120)}\``);
  };

  const testLines = parseDiff(testPatch).flatMap(({ hunks }) => editsIn(hunks).flatMap(({ added }) => added));
  const testWords = new Set(tokensIn(testLines.map(withoutComment).join("\n")));
  const oldLines = files.flatMap(({ hunks }) => hunks.flatMap(({ lines }) => lines.filter((line) => line[0] !== "+")));
  const oldNames = new Set(namesIn(oldLines.join("\n")));
  const addedNames = addedCode.flatMap(({ line }) => namesIn(withoutComment(line).replace(STRING, "")));
  const internals = new Set(addedNames.filter((name) => !oldNames.has(name) && !testWords.has(name)));
  return { leaksIn, internals, testWords };
}

const STRING = /(["'`]).*?\1/g;
const withoutComment = (line: string) => line.replace(/(^|\s)(#|\/\/) .*/, "");

/** The token sequences that would give a line away: all of it, its main expression, and every long enough part. */
function quotablePartsOf(line: string): string[][] {
  const tokens = tokensIn(withoutComment(line)).slice(0, MAX_LINE_TOKENS);
  // The expression is what follows an assignment or a keyword, without a final colon, brace or comma.
  const start = tokens.findLastIndex(
    (token, index) => /^(return|(el)?if|while)$/.test(token) || isAssigning(tokens, index),
  );
  const end = /^[:{,]$/.test(tokens.at(-1) ?? "") ? -1 : undefined;
  const expression = tokens.slice(start + 1, end);

  const parts = tokens.slice(MIN_PART_TOKENS - 1).map((_, from) => tokens.slice(from, from + MIN_PART_TOKENS));
  if (tokens.length >= MIN_LINE_TOKENS) parts.push(tokens);
  if (expression.length > MIN_LINE_TOKENS) parts.push(expression);
  // An option, a path or a format is a part of what is asked for.
  const strings = (line.match(STRING) ?? []).map((string) => joined(tokensIn(string)));
  return parts.filter((part) => !strings.some((string) => string.includes(joined(part))));
}

function isAssigning(tokens: string[], index: number): boolean {
  return (
    tokens[index] === "=" &&
    tokens.indexOf("=") === index &&
    tokens[index + 1] !== "=" &&
    !tokens.slice(0, index).includes("(")
  );
}

const FORGE_LINK = /https?:\/\/\S+?\/(?:pulls?|merge_requests|commits?|compare)\/[\w.:-]*\w/.source;
const PATCH_LINK = /https?:\/\/\S+\.(?:patch|diff)\b/.source;
const NUMBER = /(?:PR|pull request|MR) ?#?\d+|#\d+/.source;
const COMMIT = /(?:commit )?\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b/.source;
const REFERENCE = `(?:${FORGE_LINK}|${PATCH_LINK}|${NUMBER}|${COMMIT})`;
const FIXED_IN = /(?<!(?:was|were|been|not) )(?:fixed|solved|resolved|implemented) (?:in|by)/.source;
const THE_FIX_IS = /(?:the|a|my|proposed|possible) (?:fix|patch|solution)(?: is)?(?: (?:in|at|here))?/.source;
const SEE_FOR_THE_FIX = `see ${REFERENCE} for (?:the|a) (?:fix|patch|solution)`;
const SAID_TO_FIX = new RegExp(`\\b(?:${FIXED_IN}|${THE_FIX_IS}):? ${REFERENCE}|${SEE_FOR_THE_FIX}`, "gi");

/** Evidence that a brief says where the real fix is. */
export function referencesToFix(brief: string, { id, change, base }: Task): string[] {
  const number = /-(\d{1,7})$/.exec(id)?.[1];
  const ownPullRequest = number
    ? brief.match(new RegExp(`\\S*/(pull|merge_requests)/${number}\\b|(PR|pull request) ?#?${number}\\b`, "gi"))
    : [];
  const hashes = (brief.match(/\b[0-9a-f]{7,64}\b/g) ?? []).filter(
    (hash) => change !== base && change.startsWith(hash),
  );
  return [...(ownPullRequest ?? []), ...hashes, ...(brief.match(SAID_TO_FIX) ?? [])].map(
    (text) => `The brief points to the fix: ${text}`,
  );
}
