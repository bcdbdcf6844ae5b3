import type { Block } from "../../domain/block.ts";
import type { Grade } from "../../domain/grade.ts";
import type { Task } from "../../domain/task.ts";
import { citationsIn, citationText } from "./judging/citations.ts";
import type { Answer, QaKey } from "./key.ts";
import { numbered } from "./numbered.ts";

function answerBlock(title: string, text: string, grade?: Grade): Block {
  const flawOf = (cited: string) => grade?.checks.find(({ label }) => label === `cites ${cited}`)?.reason ?? null;
  const citations = citationsIn(text).map(citationText);
  return {
    type: "answer",
    title,
    text,
    citations: citations.map((citation) => ({ text: citation, flaw: flawOf(citation) })),
  };
}

export const present = {
  reference: ({ key: { answer, facts } }: Task<QaKey>): Block[] => [
    answerBlock("The reference answer", answer),
    ...(facts.length > 0 ? [{ type: "text" as const, title: "Facts", text: numbered(facts) }] : []),
  ],
  submission: (_task: Task<QaKey>, { answer }: Answer, grade?: Grade): Block[] => [
    answerBlock("Its answer", answer || "It gave no answer.", grade),
  ],
};
