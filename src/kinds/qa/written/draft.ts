import { z } from "zod";
import { Element } from "../../../repository/code/graph/element.ts";
import type { CodeIndex, Span } from "../../../repository/code/index/code-index.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { quoted } from "../../../settings/prompts.ts";
import type { AskModel } from "../../ask-model.ts";
import { type CheckedCitation, checkCitations, citationsIn, citationText } from "../judging/citations.ts";
import type { QaKey } from "../key.ts";
import { nameOf } from "../sample.ts";
import { elementOf, type Passage, textOf } from "../sources.ts";

const Facts = z.object({ facts: z.array(z.string().trim().min(1)).min(1).max(20) });
const DRAFTS = 2;

interface DraftInput {
  repository: string;
  question: string;
  shown: (Passage & { text: string })[];
  tree: Tree;
}

/** Drafts an answer whose citations are all real and within the code shown. A draft that fails this gets one more try. */
export async function draftAnswer(
  ask: AskModel,
  { repository, question, shown, tree }: DraftInput,
): Promise<{ answer: string; cited: Span[] } | { reason: string; message: string }> {
  let flaws: string[] = [];
  for (let draft = 1; draft <= DRAFTS; draft++) {
    const problems = flaws.length > 0 ? `An earlier draft was refused:\n${quoted("problems", flaws.join("\n"))}` : "";
    const values = { repository, question: quoted("question", question), sources: textOf(shown), problems };
    const answer = (await ask("draft", values, z.object({ answer: z.string().nullable() }))).answer?.trim();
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
    if (flaws.length === 0 && cited.length > 0) return { answer, cited };
    if (flaws.length === 0) flaws = ["It cites no lines."];
  }
  return { reason: "bad-citation", message: `The reference's citations do not hold. ${flaws[0]}` };
}

function spanShown({ files, lines, flaw }: CheckedCitation, shown: Span[]): Span | undefined {
  if (!lines || flaw) return undefined;
  const [startLine, endLine] = lines;
  const isShown = (path: string, line: number) =>
    shown.some((span) => span.path === path && span.startLine <= line && line <= span.endLine + 1);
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
