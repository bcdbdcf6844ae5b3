import { anyOf } from "../../common/patterns.ts";
import { cleanText } from "./clean-text.ts";

const CONVENTIONAL = /^\W{0,3}([a-z]+)(?:\(([^)]*)\))?!?[:\]]\s/i;
const OTHER_TYPES = [
  "feat(ure)?",
  "enh",
  "docs?",
  "chore",
  "refactor",
  "style",
  "sty",
  "tests?",
  "tst",
  "ci",
  "build",
  "bld",
  "perf",
  "deps?",
  "release",
  "rel",
  "maint",
  "mnt",
  "types?",
  "typing",
  "typ",
  "lint",
];
const OTHER_WORK = new RegExp(`^(${OTHER_TYPES.join("|")})$`, "i");
const NEW_WORK_VERBS = [
  "add(?! missing)",
  "support",
  "allow",
  "implement",
  "introduce",
  "new",
  "create",
  "enable",
  "expose",
  "deprecate",
  "remove",
  "drop",
  "delete",
  "refactor",
  "rename",
  "move",
  "bump",
  "release",
  "update",
  "upgrade",
  "start",
  "prepare",
  "document",
  "clean",
  "simplify",
  "improve",
  "optimi[sz]e",
  "speed",
  "rewrite",
  "version",
  "merge",
  "backport",
  "deduplicate",
];
const NEW_WORK = new RegExp(`^(${NEW_WORK_VERBS.join("|")})(s|e?d|ing|up)?\\b`, "i");
const DEFECT_WORDS = [
  "fix(e[sd]|ing)?",
  "(bug|hot)fix",
  "bugs?",
  "(?<!(linear|logistic) )regress\\w*",
  "crash\\w*",
  "broken?",
  "incorrect\\w*",
  "wrong\\w*",
  "off[- ]by[- ]one",
  "leaks?",
  "deadlock",
  "segfault",
  "correct(s|ed|ly)?",
  "properly",
  "repair\\w*",
  "prevent\\w*",
  "(not|\\w+n.t|no longer) (fail|hang|raise|throw)s?",
];
const DEFECT = new RegExp(`(?<!-)\\b(${DEFECT_WORDS.join("|")})\\b(?!-)`, "i");

const CHORE =
  "docs?|documentation|docstrings?|comments?|lint\\w*|spelling|grammar|tests?|ci|coverage|change ?log|readme|links?|merge|conflicts?|examples?|types|(code |coding )?(style|format(ting)?)|unused \\w+|warnings?";
const TYPO_OR_LINT = /\b(typos?|flaky|flake8|pylint|ruff|eslint|clippy|pre-commit)\b/;
const TYPE_PHRASE = "type[- ]?(hint|annotation|check|signature|coverage|ignore|def)\\w*|type for";
const TYPING = new RegExp(`\\b(mypy|pyright|typing|typevar|overloads?|annotations?|${TYPE_PHRASE})\\b`);
const FILLER = "((the|a|some|few|more|minor|failing|broken|update|up) )*";
const AFTER_CHORE = "(?=\\W*$|,| (errors?|issues?|warnings?|failures?|conflicts?|in|for|of|on|and|after)\\b)";
const FIX_CHORE = new RegExp(`\\bfix\\w* ${FILLER}(${CHORE})${AFTER_CHORE}`);
const CHORE_FIX = new RegExp(`\\b(${CHORE}) fix(es)?\\b`);
const NOT_A_DEFECT = anyOf([TYPO_OR_LINT, TYPING, FIX_CHORE, CHORE_FIX], "i");

export type ChangeClass = "fix" | "unclear" | "other";

/**
 * Whether a change fixes a defect, by its title, its changelog entry and its labels. A closed issue does not tell:
 * features close them too. Where these say nothing or disagree it is unclear, and counts only if its test proves a regression.
 */
export function classifyChange(title: string, entry = "", labels: string[] = []): ChangeClass {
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
  const isInOrderToFix = /\b(to|and|that) fix(es)? \w/i.test(words);
  return (isNew && !isInOrderToFix) || NOT_A_DEFECT.test(words) || /^revert\b/i.test(words) ? "unclear" : "fix";
}

/** Whether the change could turn out to be a fix once its changelog entry is read. */
export function mayBeFix(title: string, labels: string[] = []): boolean {
  return classifyChange(title, "Fix", labels) !== "other";
}

const CHANGES_BEHAVIOUR = /^(feat(ure)?|enh)$/i;
const NEW_VERSION = /^(bump|upgrade|pin|unpin|prepare .*\b(release|version))\b|^v?\d+\.\d+\S*$/;
const RELEASE = /^release\b(\W*$|.*\b(version|notes|v?\d+\.\d))/;
const NEW_DEPENDENCIES = /^(update|downgrade)s? .*\b(dependenc\w+|deps|requirements|lock ?file|copyright|to v?\d)/;
const TIDYING = /^(refactor|polish|tidy|clean ?up|reformat|lint|simplify|moderni[sz]e)(s|e?d|ing)?\b/;
const LEFTOVERS = /^(remove|delete|drop)[sd]? (the |an? )?(unused|unnecessary|redundant|dead|obsolete)\b/;
const UPKEEP = anyOf([NEW_VERSION, RELEASE, NEW_DEPENDENCIES, TIDYING, LEFTOVERS, TYPO_OR_LINT], "i");

/** Whether a title says that a change is upkeep, such as a refactoring or a dependency's new version. */
export function isChore(title: string): boolean {
  const [heading = "", type = "", scope = ""] = CONVENTIONAL.exec(title) ?? [];
  if (CHANGES_BEHAVIOUR.test(type) || classifyChange(title) === "fix") return false;
  return OTHER_WORK.test(type) || /^deps?\b/i.test(scope) || UPKEEP.test(title.slice(heading.length).trim());
}
