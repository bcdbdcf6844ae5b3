const SENTENCE_END = /(?<=[.!?][*_)"]*)\s+(?=[\p{Lu}`*])|\n/u;
const CLAUSE_START =
  /;\s|,? (?=(?:but|whereas|while|because|since|although|so|which|rather than|instead of|unlike) )|,? (?=and not )|, (?=not )/;
const DENIAL =
  /\b(not|never|neither|nor|no|none|nothing|rather than|instead of|unlike|un(affected|changed|related|touched))\b|n['’]t\b/i;
/** A "not" in a condition, as in "if the file is not found", denies nothing that the clause names. */
const CONDITION = /\b(if|when|whenever|with(?= no\b))\b( `[^`]*`)?[^,;:`]*/gi;
const LEFT_OUT = /\b(left out|leave out|exclud(e|ed|ing)|omit(ted)?)\b/i;

/** The clauses of some prose, without those that deny something or say what was left out. */
export function affirmedClauses(prose: string): string[] {
  return prose
    .split(SENTENCE_END)
    .flatMap((sentence) => sentence.split(CLAUSE_START))
    .filter((clause) => !isDenial(clause));
}

export function isDenial(clause: string): boolean {
  const words = clause.replace(CONDITION, "").replace(/`[^`]*`|"[^"]*"/g, "");
  return DENIAL.test(words) || LEFT_OUT.test(words);
}
