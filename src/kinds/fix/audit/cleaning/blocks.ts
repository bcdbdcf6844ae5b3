import { PART_LABEL } from "../../joined/joined-brief.ts";

/** A heading, a fenced piece of code, an item of a list or a paragraph. */
export interface Block {
  type: "heading" | "code" | "item" | "paragraph";
  text: string;
  /** The line breaks before it. */
  gap: string;
}

const FENCE = /^\s*(```|~~~)/;
const HEADING = /^(#{1,6} \S.*|\*\*[^*]+\*\*:?\s*)$/;
export const BULLET = /^\s*([-*+]|\d+[.)])\s+/;

/** Splits Markdown or plain text, such that `joinBlocks` gives it back. */
export function blocksOf(text: string): Block[] {
  const blocks: Block[] = [];
  let gap = "";
  let isFenced = false;
  for (const line of text.trim().split("\n")) {
    const last = blocks.at(-1);
    const type = typeOfLine(line);
    const continuesProse =
      gap === "\n" && type === "paragraph" && (last?.type === "item" || last?.type === "paragraph");
    if (!isFenced && line.trim() === "") {
      gap += `${line}\n`;
      continue;
    }
    if (last && (isFenced || continuesProse)) last.text += `\n${line}`;
    else blocks.push({ type, text: line, gap });
    if (type === "code") isFenced = !isFenced && line.split(/```|~~~/).length === 2;
    gap = "\n";
  }
  return blocks;
}

function typeOfLine(line: string): Block["type"] {
  if (FENCE.test(line)) return "code";
  if (HEADING.test(line)) return "heading";
  return BULLET.test(line) ? "item" : "paragraph";
}

/** A block whose text is empty is left out, and so is a heading or a label that has lost all that stood under it. */
export function joinBlocks(blocks: Block[]): string {
  let text = "";
  let gap = "";
  for (const [index, block] of blocks.entries()) {
    if (block.gap.length > gap.length) gap = block.gap;
    if (block.text === "" || introducesNothing(blocks, index)) continue;
    text += (text && gap) + block.text;
    gap = "";
  }
  return text;
}

function introducesNothing(blocks: Block[], index: number): boolean {
  const { type, text } = blocks[index] as Block;
  const isLabel = /^[\p{L} ]{1,30}:$/u.test(text);
  if (type !== "heading" && !isLabel) return false;
  const under = sectionAt(blocks, index).slice(1);
  return (
    (under.length > 0 || text.startsWith("#")) && under.every((block) => block.text === "" || block.type === "heading")
  );
}

const levelOf = ({ text }: Block) => /^#+/.exec(text)?.[0].length ?? 7;

/** The line that `describeChange` puts between the messages and the changelog. */
export const CHANGELOG_LABEL = "Changelog entry:";

/** A heading or a label with all that stands under it. */
export function sectionAt(blocks: Block[], index: number): Block[] {
  const level = levelOf(blocks[index] as Block);
  const isEnd = (block: Block) =>
    (block.type === "heading" && levelOf(block) <= level) || block.text === CHANGELOG_LABEL;
  const end = blocks.findIndex((block, position) => position > index && isEnd(block));
  return blocks.slice(index, end < 0 ? undefined : end);
}

/** The words of a heading in lower case, without its markup. Empty for any other block. */
export function titleOf({ type, text }: Block): string {
  return type === "heading"
    ? text
        .replace(/[^\p{L}\s/]/gu, "")
        .trim()
        .toLowerCase()
    : "";
}

const SENTENCE_END = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|etc|vs)\.)\s+(?=[\p{Lu}`*])/u;

/** The sentences of a block, without its bullet or label. Each is a part of its text. Code and tables have none. */
export function sentencesOf({ type, text }: Block): string[] {
  const isLaidOut = type === "paragraph" && /^( {4}|\t|\||>>> |\$ )/m.test(text);
  if (type === "code" || type === "heading" || isLaidOut) return [];
  return text.replace(PART_LABEL, "").replace(BULLET, "").split(SENTENCE_END).filter(Boolean);
}

/** The block with one sentence replaced, or removed if the replacement is empty. */
export function withSentence(block: Block, sentence: string, replacement: string): Block {
  const start = block.text.indexOf(sentence);
  const rest = block.text.slice(start + sentence.length);
  const text = (block.text.slice(0, start) + (replacement ? replacement + rest : rest.trimStart())).trimEnd();
  const content = text.replace(PART_LABEL, "").replace(/^\s*\d+[.)]/, "");
  return { ...block, text: /[\p{L}\p{N}]/u.test(content) ? text : "" };
}

const CONVENTIONAL_PREFIX = /^(feat|fix|chore|docs?|tests?|ci|style|build|perf|refactor|wip)(\([^)]*\))?!?:\s*/i;

/** A sentence on one line and without emphasis, and the type that a conventional commit puts before it. */
export function plainSentence(sentence: string): { type: string; text: string } {
  const line = sentence.replaceAll("**", "").replace(/\s+/g, " ").trim();
  const [prefix = "", type = ""] = CONVENTIONAL_PREFIX.exec(line) ?? [];
  return { type: type.toLowerCase(), text: line.slice(prefix.length) };
}
