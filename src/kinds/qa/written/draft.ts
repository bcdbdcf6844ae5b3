import { z } from "zod";
import { Element } from "../../../repository/code/graph/element.ts";
import type { CodeIndex, Span } from "../../../repository/code/index/code-index.ts";
import { search } from "../../../repository/code/search/search.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { quoted } from "../../../settings/prompts.ts";
import type { AskModel } from "../../ask-model.ts";
import { type CheckedCitation, checkCitations, citationsIn, citationText } from "../judging/citations.ts";
import type { QaKey } from "../key.ts";
import { nameOf } from "../sample.ts";
import { elementOf, type Passage, textOf } from "../sources.ts";
import { definitionsNamed, type Excerpt, excerptsOf, passagesAt, passagesOf } from "./excerpts.ts";

const MAX_FACTS = 12;
const Facts = z.object({ facts: z.array(z.string().trim().min(1)).min(1).max(MAX_FACTS) });
const Draft = z.object({ answer: z.string().nullable(), missing: z.array(z.string()) });
const DRAFTS = 2;
const LOOKUPS = 2;
const NAMES_PER_LOOKUP = 8;
const HITS_PER_NAME = 3;

interface DraftInput {
  repository: string;
  question: string;
  index: CodeIndex;
  /** The most needed first. */
  passages: Passage[];
  room: number;
  tree: Tree;
}

/**
 * Drafts an answer whose citations are all real and within the code shown. A draft that fails this gets one more try.
 * A model that names code which it lacks is shown that, and asked again.
 */
export async function draftAnswer(
  ask: AskModel,
  { repository, question, index, passages, room, tree }: DraftInput,
): Promise<{ answer: string; cited: Span[]; shown: Excerpt[] } | { reason: string; message: string }> {
  let shown = await excerptsOf(index, passages, room);
  const requested: Passage[] = [];
  let lookups = 0;
  const askForAnswer = async (problems: string): Promise<string | undefined> => {
    const values = { repository, question: quoted("question", question), sources: textOf(shown), problems };
    const { answer, missing } = await ask("draft", values, Draft);
    if (missing.length === 0 || lookups++ >= LOOKUPS) return answer?.trim();
    requested.push(...(await lookUp(index, missing.slice(0, NAMES_PER_LOOKUP))));
    const wider = await excerptsOf(index, [...passages.slice(0, 1), ...requested, ...passages], room);
    const isNew = ({ path, startLine }: Span) => !isLineShown(shown, path, startLine);
    if (!wider.some(isNew)) return answer?.trim();
    shown = wider;
    return askForAnswer(problems);
  };

  let flaws: string[] = [];
  for (let draft = 1; draft <= DRAFTS; draft++) {
    const problems = flaws.length > 0 ? `An earlier draft was refused:\n${quoted("problems", flaws.join("\n"))}` : "";
    const answer = await askForAnswer(problems);
    if (!answer) return { reason: "unanswerable", message: "The model found no answer in the code that it was shown." };
    const checked = await checkCitations(citationsIn(answer), tree);
    const cited = checked.flatMap((citation) => spanShown(citation, shown) ?? []);
    flaws = checked.flatMap((citation) => {
      const isShown = citation.lines
        ? spanShown(citation, shown)
        : shown.some(({ path }) => citation.files.includes(path));
      return citation.flaw || !isShown
        ? `${citationText(citation)}: ${citation.flaw ?? "That is not among the sources."}`
        : [];
    });
    if (flaws.length === 0 && cited.length > 0) return { answer, cited, shown };
    if (flaws.length === 0) flaws = ["It cites no lines."];
  }
  return { reason: "bad-citation", message: `The reference's citations do not hold. ${flaws[0]}` };
}

/** The definitions of each name. For what the index has no definition of, such as a constant, a search's hits. */
async function lookUp(index: CodeIndex, names: string[]): Promise<Passage[]> {
  const passages: Passage[] = [];
  for (const name of names) {
    const definitions = definitionsNamed(index, name);
    const hits = definitions.length > 0 ? [] : await search(index, { text: name, limit: HITS_PER_NAME });
    passages.push(...definitions.flatMap((element) => passagesOf(element)));
    passages.push(...hits.flatMap((hit) => passagesAt(index, hit)));
  }
  return passages;
}

function isLineShown(shown: Span[], path: string, line: number): boolean {
  return shown.some((span) => span.path === path && span.startLine <= line && line <= span.endLine);
}

function spanShown({ files, lines, flaw }: CheckedCitation, shown: Span[]): Span | undefined {
  if (!lines || flaw) return undefined;
  const [startLine, endLine] = lines;
  // A range may cross the blank lines between two functions.
  const isShown = (path: string, line: number) => [0, 1, 2].some((back) => isLineShown(shown, path, line - back));
  const path = files.find((file) =>
    Array.from({ length: endLine - startLine + 1 }).every((_, position) => isShown(file, startLine + position)),
  );
  return path === undefined ? undefined : { path, startLine, endLine };
}

export async function splitFacts(ask: AskModel, question: string, answer: string): Promise<string[]> {
  const { facts } = await ask(
    "facts",
    { question: quoted("question", question), answer: quoted("answer", answer) },
    Facts,
  );
  return [...new Set(facts)];
}

/** The files and functions that an answer cites, and the most steps that a shortest chain of calls or bases takes among them. */
export function needsOf(index: CodeIndex, cited: Span[]): NonNullable<QaKey["needs"]> {
  const { graph } = index;
  const elements = new Set(cited.flatMap((span) => elementOf(index, span) ?? []));
  const endsOf = (element: Element) =>
    (element.isType
      ? graph.hierarchyOf(element).basesOf(element)
      : graph.callsFrom(element).flatMap(({ sure }) => sure)
    ).filter((end): end is Element => end instanceof Element && elements.has(end));
  const depthFrom = (start: Element) => {
    const depths = new Map([[start, 0]]);
    for (const [element, depth] of depths)
      for (const end of endsOf(element)) if (!depths.has(end)) depths.set(end, depth + 1);
    return Math.max(...depths.values());
  };
  return {
    files: [...new Set(cited.map(({ path }) => path))].sort(),
    functions: [...elements].map(nameOf),
    depth: Math.max(0, ...[...elements].map(depthFrom)),
  };
}
