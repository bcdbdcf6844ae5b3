import { anyOf } from "../../../../common/patterns.ts";
import { plainWords } from "../../../../common/phrases.ts";
import type { Tree } from "../../../../repository/trees/tree.ts";
import { type Block, BULLET, sectionAt, titleOf } from "./blocks.ts";

const TEMPLATE_FILE = /^(\.github\/|\.gitlab\/|docs\/)?(pull_request|merge_request|issue)_templates?(\/.+|\.\w+)?$/i;
const MAX_TEMPLATES = 20;
/** Fewer words may stand in a template and in a real description alike. */
const MIN_TEMPLATE_WORDS = 5;

/** The words of the project's own templates for pull requests and issues. */
export async function templatesIn(tree: Tree): Promise<string> {
  const paths = tree.paths.filter((path) => TEMPLATE_FILE.test(path)).slice(0, MAX_TEMPLATES);
  return paths.length > 0 ? plainWords((await tree.texts(paths)).join("\n")) : "";
}

const FORMALITY = anyOf([
  /^((pr|pull request|merge|review\w*|contributor\w*) )?check ?list$|^before (submitting|merging)$/,
  /^(types?|kind) of (changes?|pr)$|^what (type|kind) of|^(related|linked) (issues?|prs?|tickets?)$/,
  /^(screenshots?|images?|videos?|recordings?)\b|^code of conduct$|^ai (assistance|disclosure|usage)/,
]);
const HOW_IT_WAS_TESTED = /^how\b.*\btest|^(tests?|testing|test plan|validation|verification|test coverage)( done)?$/;

const CHECKBOX = /^\[[ xX✓-]?\](\s+|$)/;
const PLEDGE = anyOf(
  [
    /^(I|I've|I'm|my|we)\b/,
    /\b(tests?|docs?|documentation|changelog|lint\w*|CLA|guidelines|conduct|closes|commits?|reviewed)\b/,
    /^(bug ?fix|(new )?feature|breaking change|refactor\w*|chore|other|yes|no)\b/,
  ],
  "i",
);
const NO_ANSWER = /^[_*]*(n\/?a|no response|tbd|todo)[_*.]*( \(.*\))?$/i;

/** Empties the blocks that a template brought: its own sentences, its checkboxes, and the sections about procedure. */
export function withoutTemplate(blocks: Block[], templates: string, isAfterFix: boolean): Block[] {
  const isProcedure = (block: Block) =>
    FORMALITY.test(titleOf(block)) || (isAfterFix && HOW_IT_WAS_TESTED.test(titleOf(block)));
  // Reporters put logs and code wherever there is room.
  const procedure = blocks
    .flatMap((block, index) => (isProcedure(block) ? sectionAt(blocks, index) : []))
    .filter(({ type }) => isAfterFix || type === "heading" || type === "item");
  const isFromTemplate = (block: Block) => {
    if (block.type === "heading" || block.type === "code") return false;
    const text = block.text.replace(BULLET, "");
    const said = text.replace(CHECKBOX, "").trim();
    const words = plainWords(said);
    if (words.trim().split(" ").length >= MIN_TEMPLATE_WORDS && templates.includes(words)) return true;
    if (!CHECKBOX.test(text)) return NO_ANSWER.test(said);
    // An open box is what a report asks for, and what a pull request did not do.
    return said === "" || PLEDGE.test(said) || (isAfterFix && !/^\[[xX✓]/.test(text));
  };
  return blocks.map((block) => (procedure.includes(block) || isFromTemplate(block) ? { ...block, text: "" } : block));
}
