import { cleanText } from "../../../repository/history/clean-text.ts";

const CONVENTIONAL = /^\W{0,3}([a-z]+)(?:\(([^)]*)\))?!?[:\]]\s/i;
const OTHER_WORK =
  /^(feat(ure)?|enh|docs?|chore|refactor|style|sty|tests?|tst|ci|build|bld|perf|deps?|release|rel|maint|mnt|types?|typing|typ|lint)$/i;
const CHORE =
  "docs?|documentation|docstrings?|comments?|lint\\w*|spelling|grammar|tests?|ci|coverage|change ?log|readme|links?|merge|conflicts?|examples?|types|(code|coding) style";
const TYPING =
  /\b(mypy|pyright|typing|typevar|overloads?|annotations?|type[- ]?(hint|annotation|check|signature|coverage|ignore|def)\w*|type for)\b/;
const NOT_A_DEFECT = new RegExp(
  [
    /\b(typos?|flaky|flake8|pylint|ruff|eslint|clippy|pre-commit)\b/.source,
    TYPING.source,
    // In "fix comments in strings being dropped", the comments are the project's subject.
    `\\bfix\\w* (\\w+ ){0,2}(${CHORE})\\b(?! (is|are|was|when|for|in|with|not|that|runner)\\b)`,
    `\\b(${CHORE}) fix(es)?\\b`,
  ].join("|"),
  "i",
);
const DEFECT =
  /\b(fix(e[sd]|ing)?|(bug|hot)fix|bugs?|regress\w*|crash\w*|broken?|incorrect\w*|wrong\w*|off[- ]by[- ]one|leaks?|deadlock|segfault|correct(s|ed|ly)?|properly|repair\w*|prevent\w*|(not|\w+n.t|no longer) (fail|hang|raise|throw)s?)\b/i;
const NEW_WORK =
  /^(add|support|allow|implement|introduce|new|create|enable|expose|deprecate|remove|drop|delete|refactor|rename|move|bump|release|update|upgrade|start|prepare|document|clean|simplify|improve|optimi[sz]e|speed|rewrite|version|merge|backport|deduplicate)\w*\b/i;

export type Sort = "fix" | "unclear" | "other";

/**
 * Whether a change mends a defect, by its title, its changelog entry and its labels. A closed issue does not tell:
 * features close them too. One that is unclear counts only if its test proves a regression.
 */
export function sortChange(title: string, entry = "", labels: string[] = []): Sort {
  const [heading = "", type = "", scope = ""] = CONVENTIONAL.exec(title) ?? [];
  const words = cleanText(title).slice(heading.length);
  if (NOT_A_DEFECT.test(words) || OTHER_WORK.test(type) || OTHER_WORK.test(scope)) return "other";
  if (
    /^(fix|bug|bugfix|hotfix)$/i.test(type) ||
    labels.some((label) => /(?<!not.{0,3})\b(bug|regression|defect)\b/i.test(label))
  )
    return "fix";
  if (/^revert\b/i.test(words)) return "unclear";
  const isNew = NEW_WORK.test(words);
  if (DEFECT.test(words) && (!isNew || /\b(fix\w*|bug|regression)\b/i.test(words))) return "fix";
  // The notes of a release also have entries, for other changes.
  const opening = cleanText(entry).replace(/^\W+/, "").slice(0, 200);
  if (
    !/^(release|version|start|prepare|bump|merge)/i.test(words) &&
    /^(bug ?)?fix|^\S+( \S+){0,5} (bug|regression)\b/i.test(opening) &&
    !NOT_A_DEFECT.test(opening)
  )
    return isNew ? "unclear" : "fix";
  return isNew || NEW_WORK.test(opening) ? "other" : "unclear";
}

/** Before its changelog entry is read. */
export function mayBeFix(title: string, labels: string[] = []): boolean {
  return sortChange(title, "Fix", labels) !== "other";
}
