import type { Edit } from "../../../repository/diffs/parse-diff.ts";
import type { Mutant } from "./mutations.ts";
import { type ChangedFile, tokensIn } from "./read-fix.ts";
import { deeds, isPrecaution, onlyConverts, type SourceToken, spelling, without } from "./tokens.ts";

/** An edit that changes what the code does, as far as its syntax tells. */
export interface FixPart {
  file: ChangedFile;
  edit: Edit;
  /** It only adds logic, only removes some, or swaps one operator or value. Other rewrites may well keep the behaviour. */
  isPlain: boolean;
}

/** What these bring in is mostly taken out because nothing reads it any more. */
const DEFINITION = /^((export|pub\S*|async|private|static)\s+)*(def|class|function|func|fn|struct|const|static)\b/;

const ASSIGNMENT = /^((let|var|mut) )*[\w.]+(: [^=]+)? :?= /;

/** A guard that hands back a variable as it came. Its condition is mutated instead. */
const SHORT_CUT = /^if\b.*\breturn (?!(true|false|null|nil|undefined)\b)[a-z_]\w*;?\s*\}?$/;

function firstCode(lines: string[]): string | undefined {
  return lines.map((line) => line.trim()).find((line) => /\w/.test(line) && !/^(#|\/[/*]|\*)/.test(line));
}

/** Leaves out the edits that only rename, reword, reformat, or move code that stays in the fix. */
export function partsOf(files: ChangedFile[]): FixPart[] {
  const edits = files.flatMap((file) =>
    file.edits.map((edit) => {
      const { removed, added } = tokensIn(file, edit);
      const old = deeds(removed);
      const now = deeds(added);
      return { file, edit, lost: without(old, now), gained: without(now, old), isNaming: onlyNames(removed, added) };
    }),
  );
  return edits.flatMap((one) => {
    const { file, edit, lost, gained } = one;
    const others = edits.filter((other) => other !== one);
    const movedOut = isAmong(
      lost,
      others.flatMap((other) => other.gained),
    );
    const movedIn = isAmong(
      gained,
      others.flatMap((other) => other.lost),
    );
    // What stands where code was moved from is the call to its new place.
    const isCall =
      gained.length <= 3 && gained.every(({ sort, text }) => sort === "member" || /^(return|await)$/.test(text));
    if (lost.length + gained.length === 0 || (one.isNaming && lost.length === 0)) return [];
    if ((movedOut && (gained.length === 0 || isCall)) || (movedIn && (lost.length === 0 || movedOut))) return [];
    const isSwap = lost.length === 1 && gained.length === 1 && lost[0]?.sort === gained[0]?.sort;
    const isTidying =
      gained.length === 0 && [DEFINITION, ASSIGNMENT].some((one) => one.test(firstCode(edit.removed) ?? ""));
    const isShortCut = lost.length === 0 && SHORT_CUT.test(edit.added.join(" ").trim());
    const [side, other] = gained.length > 0 ? [gained, lost] : [lost, gained];
    const isDoubtful = isTidying || isShortCut || (other.length === 0 && (isGuard(side) || onlyConverts(side)));
    return { file, edit, isPlain: !isDoubtful && (other.length === 0 || isSwap) };
  });
}

function isGuard(code: SourceToken[]): boolean {
  const end = code.findIndex(({ line, text }) => line !== code[0]?.line || /^(return|throw|raise)$/.test(text));
  return code[0]?.text === "if" && isPrecaution(end < 0 ? code : code.slice(0, end));
}

/** The same values are passed, but now by name. */
function onlyNames(removed: SourceToken[], added: SourceToken[]): boolean {
  const values = (tokens: SourceToken[]) => spelling(tokens.filter(({ isLabel, text }) => !isLabel && text !== "="));
  return values(removed) === values(added);
}

/** One token that is found elsewhere too is chance, unless it is a name. */
function isAmong(tokens: SourceToken[], others: SourceToken[]): boolean {
  const isTelling = tokens.length > 1 || tokens.some(({ sort }) => sort !== "operator");
  return isTelling && without(tokens, others).length <= 0.2 * tokens.length;
}

/** The fix without one of its parts. */
export function takenOut({ file, edit }: FixPart): Mutant {
  const lines = file.after.text.split("\n");
  const { newLine, removed, added } = edit;
  return {
    path: file.path,
    line: newLine,
    rank: 0,
    change:
      added.length > 0 ? `without the fix's edit to \`${firstCode(added)}\`` : `with \`${firstCode(removed)}\` left in`,
    text: lines.toSpliced(newLine - 1, added.length, ...removed).join("\n"),
  };
}
