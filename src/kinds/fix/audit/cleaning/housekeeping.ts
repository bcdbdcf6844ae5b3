import { anyOf } from "../../../../common/patterns.ts";
import { plainSentence } from "./blocks.ts";

const VERBS =
  "add|updat|fix|appl|address|run|remov|mov|renam|skip|tweak|adjust|improv|parametriz|extend|includ|clean|bump|writ";
const VERB = `((also|and|I|we) )?(${VERBS})(e|es|ed|s|ing|y|ied)?( up)?`;
/** Words that describe a noun. A preposition would make the noun a place, as in "fix a crash in tests". */
const MODIFIERS = "((?!(in|on|of|for|to|with|when|from|during|by|under) )\\S+ ){0,3}";
const CHORE =
  "tests?|test (cases?|names?|coverage)|change ?log( entry)?|CHANGES\\S*|release notes?|docs|documentation|docstrings?|readme\\S*|typos?";
const AFTER_CHORE = "($|[.,:;]| (for|to|on|in|of|and|that|which|about|with|per|\\w+ing)\\b| \\()";
/** These name a chore only where nothing more is said: "fix formatting", but not "fix formatting of dates". */
const BARE_CHORE =
  "lint\\w*( (errors?|issues?|warnings?))?|style|format(ting)?|typing|types|comments?|imports?|whitespace|ci|build|nits?|conflicts?";
const TOOL = "ruff|flake8|mypy|pyright|isort|eslint|prettier|gofmt|golangci-lint|clippy|rustfmt|pre-commit|codespell";

const HOUSEKEEPING = anyOf(
  [
    new RegExp(`^${VERB} ${MODIFIERS}(${CHORE})${AFTER_CHORE}`),
    new RegExp(`^(${VERB} )?((the|some|more|code|merge) )?(${BARE_CHORE}|clean ?up|rebase|wip)\\.?$`),
    new RegExp(`^(${VERB}|make|satisfy|appease|silence) ((the|some|various) )*(${TOOL})\\b`),
    new RegExp(`^this (also )?fixes ((the|some|various) )*(${TOOL})\\b`),
    /^(address|appl|incorporat|respond|resolv|implement)\w* (\S+ ){0,3}(review\w*|feedback|suggestions?|comments)\b/,
    /^(changes |fixes )?(per|after|from) (code |pr )?review\b/,
    /^(drop|remove)\w* (support for )?(python|node(\.?js)?|go|java) v?\d/,
    /^bump\w* (\S+ )?(version|from|to)\b|^(merge|sync|backport)\w* (from |with )?`?(main|master|stable|upstream)\b/,
    /^(all |the )?(existing |new )?tests (still |now )?pass\b|^squashed by\b|^thanks?( you| to)? @/,
    /^\W*(generated|written|prepared) (with|by) \[?(claude|codex|copilot|cursor|gemini|chatgpt|ai)\b/,
    /^(ai disclosure|assisted-by|generated-by|made-with|[a-z]+(-[a-z]+)*-(by|id|session)):/,
    /^[\w.-]+\/[\w./-]+$/,
  ],
  "i",
);

/** Whether a sentence of a commit message tells how the work went, and nothing of what the product must do. */
export function isHousekeeping(sentence: string): boolean {
  const { type, text } = plainSentence(sentence);
  return /^(docs?|tests?|ci|style)$/.test(type) || HOUSEKEEPING.test(text);
}
