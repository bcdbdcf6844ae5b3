import { cleanText } from "./clean-text.ts";

const CONVENTIONAL = /^\W{0,3}([a-z]+)(?:\(([^)]*)\))?!?[:\]]\s/i;
const OTHER_WORK =
  /^(feat(ure)?|enh|docs?|chore|refactor|style|sty|tests?|tst|ci|build|bld|perf|deps?|release|rel|maint|mnt|types?|typing|typ|lint)$/i;
const NEW_WORK =
  /^(add(?! missing)|support|allow|implement|introduce|new|create|enable|expose|deprecate|remove|drop|delete|refactor|rename|move|bump|release|update|upgrade|start|prepare|document|clean|simplify|improve|optimi[sz]e|speed|rewrite|version|merge|backport|deduplicate)(s|e?d|ing|up)?\b/i;
const DEFECT =
  /(?<!-)\b(fix(e[sd]|ing)?|(bug|hot)fix|bugs?|(?<!(linear|logistic) )regress\w*|crash\w*|broken?|incorrect\w*|wrong\w*|off[- ]by[- ]one|leaks?|deadlock|segfault|correct(s|ed|ly)?|properly|repair\w*|prevent\w*|(not|\w+n.t|no longer) (fail|hang|raise|throw)s?)\b(?!-)/i;

const CHORE =
  "docs?|documentation|docstrings?|comments?|lint\\w*|spelling|grammar|tests?|ci|coverage|change ?log|readme|links?|merge|conflicts?|examples?|types|(code |coding )?(style|format(ting)?)|unused \\w+|warnings?";
const NOT_A_DEFECT = new RegExp(
  [
    /\b(typos?|flaky|flake8|pylint|ruff|eslint|clippy|pre-commit)\b/.source,
    /\b(mypy|pyright|typing|typevar|overloads?|annotations?|type[- ]?(hint|annotation|check|signature|coverage|ignore|def)\w*|type for)\b/
      .source,
    `\\bfix\\w* ((the|a|some|few|more|minor|failing|broken|update|up) )*(${CHORE})(?=\\W*$|,| (errors?|issues?|warnings?|failures?|conflicts?|in|for|of|on|and|after)\\b)`,
    `\\b(${CHORE}) fix(es)?\\b`,
  ].join("|"),
  "i",
);

export type Sort = "fix" | "unclear" | "other";

/**
 * Whether a change mends a defect, by its title, its changelog entry and its labels. A closed issue does not tell:
 * features close them too. Where these say nothing or disagree it is unclear, and counts only if its test proves a regression.
 */
export function sortChange(title: string, entry = "", labels: string[] = []): Sort {
  const [heading = "", type = "", scope = ""] = CONVENTIONAL.exec(title) ?? [];
  if (OTHER_WORK.test(type) || OTHER_WORK.test(scope)) return "other";
  const words = (/^(fix|bug|bugfix|hotfix)$/i.test(type) ? "Fix " : "") + cleanText(title.slice(heading.length));
  // The notes of a release have entries too, for other changes.
  if (/^(release|version|start|prepare|bump)\b/i.test(words)) return "other";
  const opening = cleanText(entry).replace(/^\W+/, "").slice(0, 200);
  const isNew = NEW_WORK.test(words);
  const isDefect =
    DEFECT.test(words) ||
    labels.some((label) => /(?<!not.{0,3})\b(bug|regression|defect)\b/i.test(label)) ||
    (/^(bug ?)?fix|^\S+( \S+){0,5} (bug|regression)\b/i.test(opening) && !NOT_A_DEFECT.test(opening));
  if (!isDefect) return isNew || NEW_WORK.test(opening) || NOT_A_DEFECT.test(words) ? "other" : "unclear";
  const isMeans = /\b(to|and|that) fix(es)? \w/i.test(words);
  return (isNew && !isMeans) || NOT_A_DEFECT.test(words) || /^revert\b/i.test(words) ? "unclear" : "fix";
}

/** Before its changelog entry is read. */
export function mayBeFix(title: string, labels: string[] = []): boolean {
  return sortChange(title, "Fix", labels) !== "other";
}
