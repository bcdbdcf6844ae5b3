import { plainWords } from "../../../../common/phrases.ts";
import type { Task } from "../../../../domain/task.ts";
import type { TaskRepair } from "../../../auditing.ts";
import type { FixKey, FixSubmission } from "../../key.ts";
import { splitBrief } from "../../new-names.ts";
import { readSolution, referencesToFix, type Solution } from "../leaks.ts";
import { describesChange, isImported } from "../origin.ts";
import { specificWords } from "../thin.ts";
import {
  type Block,
  blocksOf,
  CHANGELOG_LABEL,
  joinBlocks,
  plainSentence,
  sectionAt,
  sentencesOf,
  titleOf,
  withSentence,
} from "./blocks.ts";
import { isHousekeeping } from "./housekeeping.ts";
import { SOLUTION_TITLE, testedTermsIn, withoutHow } from "./how.ts";
import { templatesIn, withoutTemplate } from "./templates.ts";

export const CLEANED = "brief:cleaned";

/** What must be left of a brief for a cut to be made, in words that are specific to it. */
const LEAST_AFTER_HOUSEKEEPING = 3;
const LEAST_AFTER_SOLUTION = 6;

/** Takes templates, housekeeping and the solution out of a brief. */
export const cleanBrief: TaskRepair<FixKey, FixSubmission> = {
  name: "clean",
  version: 2,
  fixes: ["leaky"],
  isFor: (task) => !isImported(task),

  async run(task, tools) {
    const { text, names } = splitBrief(task.brief.prompt);
    const isAfterFix = describesChange(task);
    const templates = await templatesIn(await tools.repository.tree(task.base));
    const solution = await readSolution(task, tools);
    const steps = {
      "a template": (blocks: Block[]) => withoutTemplate(blocks, templates, isAfterFix),
      housekeeping: (blocks: Block[]) => (isAfterFix ? withoutHousekeeping(blocks, solution) : blocks),
      "what tells the solution": (blocks: Block[]) => withoutSolution(blocks, solution, task),
    };
    let cleaned = text.trim();
    const removed: string[] = [];
    for (const [name, step] of Object.entries(steps)) {
      const shorter = joinBlocks(step(blocksOf(cleaned)));
      if (shorter === cleaned || shorter === "") continue;
      cleaned = shorter;
      removed.push(name);
    }
    if (removed.length === 0) return null;
    return {
      brief: { prompt: `${withoutLeadingLabel(cleaned)}\n${names}` },
      tags: [...task.tags, CLEANED],
      note: `Taken out of the brief: ${removed.join(", ")}.`,
    };
  },
};

/** The first line of a brief is its task's title. */
function withoutLeadingLabel(text: string): string {
  return text.startsWith(CHANGELOG_LABEL) ? text.slice(CHANGELOG_LABEL.length).trim() : text;
}

function withoutHousekeeping(blocks: Block[], solution: Solution): Block[] {
  const seen = new Set<string>();
  return edited(blocks, solution, LEAST_AFTER_HOUSEKEEPING, (sentence, index) => {
    const words = plainWords(plainSentence(sentence).text);
    const isRepeated = seen.has(words) && sentencesOf(blocks[index] as Block).length === 1;
    seen.add(words);
    // A title such as "D2M" or "dev" only names a branch.
    const isBareTitle = index === 0 && !words.trim().includes(" ") && /^[\w-]+$/.test(sentence);
    return isRepeated || isBareTitle || isHousekeeping(sentence) ? "" : sentence;
  });
}

function withoutSolution(blocks: Block[], solution: Solution, task: Task): Block[] {
  const givesAway = (text: string) => solution.leaksIn(text).length + referencesToFix(text, task).length > 0;
  const underSolution = new Set(
    blocks.flatMap((block, index) => (SOLUTION_TITLE.test(titleOf(block)) ? sectionAt(blocks, index) : [])),
  );
  const rest = edited(blocks, solution, LEAST_AFTER_SOLUTION, (sentence, index) => {
    if (givesAway(sentence)) return "";
    const isUnderSolution = underSolution.has(blocks[index] as Block);
    return describesChange(task) ? withoutHow(sentence, solution.internals, isUnderSolution) : sentence;
  });
  const withoutCode = rest.map((block) =>
    sentencesOf(block).length === 0 && givesAway(block.text) ? { ...block, text: "" } : block,
  );
  return specificWords(joinBlocks(withoutCode)).length >= LEAST_AFTER_SOLUTION ? withoutCode : rest;
}

/**
 * Replaces each sentence by what `edit` makes of it. An edit is not made if it would leave fewer than `least` specific
 * words, or take away the brief's only mention of a name or a value that the hidden tests use.
 */
function edited(
  blocks: Block[],
  { testWords }: Solution,
  least: number,
  edit: (sentence: string, index: number) => string,
): Block[] {
  let current = blocks;
  for (const [index, block] of blocks.entries()) {
    for (const sentence of sentencesOf(block)) {
      const replacement = edit(sentence, index);
      if (replacement === sentence) continue;
      const next = current.with(index, withSentence(current[index] as Block, sentence, replacement));
      const text = joinBlocks(next);
      const left = new Set(text.match(/[\p{L}\p{N}_$]+/gu));

      const isNeeded = !isHousekeeping(sentence) && testedTermsIn(sentence, testWords).some((term) => !left.has(term));
      if (!isNeeded && specificWords(text).length >= least) current = next;
    }
  }
  return current;
}
