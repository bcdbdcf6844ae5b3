import type { Task } from "../../../domain/task.ts";
import { essenceOf } from "../../../repository/code/essence.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { editsIn, parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { fileText } from "../../../repository/diffs/read-diff.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey } from "../key.ts";

const tokensIn = (text: string) => text.replace(/['`]/g, '"').match(/[\p{L}\p{N}_$]+|[^\s;\\]/gu) ?? [];
const joined = (tokens: string[]) => ` ${tokens.join(" ")} `;

/** A brief may give the interface and the messages that it asks for. */
const NO_SOLUTION =
  /^(export\s+|pub\S*\s+|public\s+|default\s+|async\s+|static\s+)*(def|class|function|func|fn|interface|type|import|from|use)\b[^=]*($|\(|=\s*[({]?$)|^[@"'`*#]|^[fr]["']|^\/[/*]/;
const LONGEST_LINE = 60;
/** A part of a line must be longer than a whole one to be no accident. */
const WHOLE = 4;
const PART = 8;

/** Evidence that a brief holds code which only the real fix has. Without the commit, only the patch tells what is old. */
export async function quotedLines(
  brief: string,
  task: Task<FixKey>,
  tools: Tools,
  hasCommit: boolean,
): Promise<string[]> {
  const told = joined(tokensIn(brief));
  const files = parseDiff(`${await tools.blobs.get(task.key.patch)}`).filter(({ path }) => isProductCode(path));
  // What the tests have too is a use of the code, as a report of the symptom may well show.
  const old = [`${await tools.blobs.get(task.key.testPatch)}`];
  const texts = new Map<string, string>();
  for (const { oldPath, hunks } of files) {
    old.push(hunks.flatMap(({ lines }) => lines.flatMap((line) => (line[0] === "+" ? [] : line.slice(1)))).join("\n"));
    if (hasCommit && !task.basePatch) texts.set(oldPath, await fileText(tools.repository.options, task.base, oldPath));
  }
  const known = joined(tokensIn([...old, ...texts.values()].join("\n")));
  const isLeak = (tokens: string[]) => {
    const words = tokens.filter((token) => /\w/.test(token)).length;
    const isProse = /(^| )(\p{L}+ ){4}/u.test(`${tokens.join(" ")} `) && tokens.includes('"');
    const isCode = words >= 2 && tokens.some((token) => /^[-+*/%=<>!&|([?]$/.test(token)) && !isProse;
    return isCode && told.includes(joined(tokens)) && !known.includes(joined(tokens));
  };
  return files.flatMap(({ path, oldPath, hunks }) =>
    hunks.flatMap((hunk) => {
      const shown = hunk.lines.filter((line) => line[0] !== "-").map((line) => line.slice(1));
      // A hunk may start or end inside a comment, which only the lines around it tell.
      const lines = texts.get(oldPath)?.split("\n") ?? [];
      const above = lines.slice(0, Math.max(0, hunk.oldStart - 1));
      const around = [...above, ...shown, ...lines.slice(above.length + hunk.oldCount)];
      const essence = essenceOf(path, around.join("\n")).slice(above.length);
      return editsIn([hunk]).flatMap(({ newLine, added }) =>
        added.flatMap((line, at) => {
          if (!essence[newLine + at - hunk.newStart + 1] || NO_SOLUTION.test(line.trim())) return [];
          const tokens = tokensIn(line.replace(/\s(#|\/\/) .*/, "")).slice(0, LONGEST_LINE);
          // An expression without what it is assigned to or returned by, or the colon or brace after it.
          const start = tokens.findLastIndex(
            (token, place) => /^(return|(el)?if|while)$/.test(token) || isAssigning(tokens, place),
          );
          const core = tokens.slice(start + 1, /^[:{,]$/.test(tokens.at(-1) ?? "") ? -1 : undefined);
          const parts = tokens.slice(PART - 1).map((_, from) => tokens.slice(from, from + PART));
          const isQuoted =
            (tokens.length >= WHOLE && isLeak(tokens)) || (core.length > WHOLE && isLeak(core)) || parts.some(isLeak);
          return isQuoted ? `The brief holds ${path}:${newLine + at}: \`${line.trim().slice(0, 120)}\`` : [];
        }),
      );
    }),
  );
}

function isAssigning(tokens: string[], at: number): boolean {
  return (
    tokens[at] === "=" && tokens.indexOf("=") === at && tokens[at + 1] !== "=" && !tokens.slice(0, at).includes("(")
  );
}

const LINK = /https?:\/\/\S+?\/(?:pulls?|merge_requests|commits?|compare)\/[\w.:-]*\w|https?:\/\/\S+\.(?:patch|diff)\b/
  .source;
const PLACE = `(?:${LINK}|(?:PR|pull request|MR) ?#?\\d+|#\\d+|(?:commit )?\\b(?=[a-f]*\\d)(?=\\d*[a-f])[0-9a-f]{7,40}\\b)`;
const SAID_TO_FIX = new RegExp(
  `\\b(?:(?<!(?:was|were|been|not) )(?:fixed|solved|resolved|implemented) (?:in|by)|(?:the|a|my|proposed|possible) (?:fix|patch|solution)(?: is)?(?: (?:in|at|here))?):? ${PLACE}|see ${PLACE} for (?:the|a) (?:fix|patch|solution)`,
  "gi",
);

/** Evidence that a brief says where the real fix is. */
export function pointers(brief: string, { id, change, base }: Task): string[] {
  const number = /-(\d{1,7})$/.exec(id)?.[1];
  const own = number
    ? brief.match(new RegExp(`\\S*/(pull|merge_requests)/${number}\\b|(PR|pull request) ?#?${number}\\b`, "gi"))
    : [];
  const hashes = (brief.match(/\b[0-9a-f]{7,64}\b/g) ?? []).filter(
    (hash) => change !== base && change.startsWith(hash),
  );
  return [...(own ?? []), ...hashes, ...(brief.match(SAID_TO_FIX) ?? [])].map(
    (text) => `The brief points to the fix: ${text}`,
  );
}
