import type { Edit } from "../../../repository/diffs/hunks.ts";
import type { Mutant } from "./mutations.ts";
import { type ChangedFile, tokensIn } from "./read-fix.ts";
import { behaviourTokens, isNullCheck, normalisedCode, onlyConverts, type SourceToken, without } from "./tokens.ts";

/** An edit that changes what the code does, as far as its syntax tells. */
export interface FixPart {
  file: ChangedFile;
  edit: Edit;
  /** The edit only adds logic, only removes some, or swaps one operator or value. Other rewrites may keep the behaviour. */
  isClearCut: boolean;
}

/** A removed definition or assignment is mostly dead code. */
const DEFINITION = /^((export|pub\S*|async|private|static)\s+)*(def|class|function|func|fn|struct|const|static)\b/;

const ASSIGNMENT = /^((let|var|mut) )*[\w.]+(: [^=]+)? :?= /;

/** An `if` that returns a variable unchanged. Its condition is mutated instead. */
const EARLY_RETURN = /^if\b.*\breturn (?!(true|false|null|nil|undefined)\b)[a-z_]\w*;?\s*\}?$/;

function firstCodeLine(lines: string[]): string | undefined {
  return lines.map((line) => line.trim()).find((line) => /\w/.test(line) && !/^(#|\/[/*]|\*)/.test(line));
}

/** Leaves out the edits that only rename, reword, reformat, or move code that stays in the fix. */
export function partsOf(files: ChangedFile[]): FixPart[] {
  const edits = files.flatMap((file) =>
    file.edits.map((edit) => {
      const { removed, added } = tokensIn(file, edit);
      const old = behaviourTokens(removed);
      const current = behaviourTokens(added);
      return {
        file,
        edit,
        lost: without(old, current),
        gained: without(current, old),
        isNaming: onlyNamesArguments(removed, added),
      };
    }),
  );
  return edits.flatMap((part) => {
    const { file, edit, lost, gained } = part;
    const others = edits.filter((other) => other !== part);
    const movedOut = isAmong(
      lost,
      others.flatMap((other) => other.gained),
    );
    const movedIn = isAmong(
      gained,
      others.flatMap((other) => other.lost),
    );
    // Moved code is often replaced by a call to its new place.
    const isCall =
      gained.length <= 3 && gained.every(({ type, text }) => type === "member" || /^(return|await)$/.test(text));
    if (lost.length + gained.length === 0 || (part.isNaming && lost.length === 0)) return [];
    if ((movedOut && (gained.length === 0 || isCall)) || (movedIn && (lost.length === 0 || movedOut))) return [];
    const isSwap = lost.length === 1 && gained.length === 1 && lost[0]?.type === gained[0]?.type;
    const isCleanup =
      gained.length === 0 &&
      [DEFINITION, ASSIGNMENT].some((pattern) => pattern.test(firstCodeLine(edit.removed) ?? ""));
    const isEarlyReturn = lost.length === 0 && EARLY_RETURN.test(edit.added.join(" ").trim());
    const side = gained.length > 0 ? gained : lost;
    const other = gained.length > 0 ? lost : gained;
    const isDoubtful =
      isCleanup || isEarlyReturn || (other.length === 0 && (startsWithNullCheck(side) || onlyConverts(side)));
    return { file, edit, isClearCut: !isDoubtful && (other.length === 0 || isSwap) };
  });
}

function startsWithNullCheck(code: SourceToken[]): boolean {
  const end = code.findIndex(({ line, text }) => line !== code[0]?.line || /^(return|throw|raise)$/.test(text));
  return code[0]?.text === "if" && isNullCheck(end < 0 ? code : code.slice(0, end));
}

/** Whether the same values are passed, but by name. */
function onlyNamesArguments(removed: SourceToken[], added: SourceToken[]): boolean {
  const values = (tokens: SourceToken[]) =>
    normalisedCode(tokens.filter(({ isLabel, text }) => !isLabel && text !== "="));
  return values(removed) === values(added);
}

/** Whether most of the tokens are among `others`. A single operator could be there by chance, and does not count. */
function isAmong(tokens: SourceToken[], others: SourceToken[]): boolean {
  const isDistinctive = tokens.length > 1 || tokens.some(({ type }) => type !== "operator");
  return isDistinctive && without(tokens, others).length <= 0.2 * tokens.length;
}

/** The fix without one of its parts. */
export function withoutPart({ file, edit }: FixPart): Mutant {
  const lines = file.after.text.split("\n");
  const { newLine, removed, added } = edit;
  return {
    path: file.path,
    line: newLine,
    rank: 0,
    change:
      added.length > 0
        ? `without the fix's edit to \`${firstCodeLine(added)}\``
        : `with \`${firstCodeLine(removed)}\` left in`,
    text: lines.toSpliced(newLine - 1, added.length, ...removed).join("\n"),
  };
}
