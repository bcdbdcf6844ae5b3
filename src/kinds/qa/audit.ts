import { plainWords } from "../../common/phrases.ts";
import { flagged } from "../../domain/audit.ts";
import { currentBrief } from "../../domain/edited-brief.ts";
import type { AuditCheck } from "../audit.ts";
import { checkCitations, citationsIn, citationText } from "./judging/citations.ts";
import type { Answer, QaKey } from "./key.ts";

const citations: AuditCheck<QaKey, Answer> = {
  name: "citations",
  version: 1,
  needs: "repository",
  async run({ key, base }, { repository }) {
    const checked = await checkCitations(citationsIn(key.answer), await repository.tree(base));
    const evidence = checked.map((one) => one.flaw && `The reference cites ${citationText(one)}. ${one.flaw}`);
    return { flags: flagged("broken-citation", evidence) };
  },
};

/** An answer repeats much of its question, but not this much. */
const TOLD = 0.8;

const brief: AuditCheck<QaKey, Answer> = {
  name: "brief",
  version: 1,
  async run(task) {
    const { exact, facts, answer } = task.key;
    const { prompt, question = prompt } = currentBrief(task);
    const asked = plainWords(question);
    const isTold = (text: string) => {
      const words = plainWords(text).trim().split(" ");
      const pairs = words.length > 1 ? words.slice(1).map((word, at) => ` ${words[at]} ${word} `) : [` ${words[0]} `];
      return pairs.filter((pair) => asked.includes(pair)).length >= TOLD * pairs.length;
    };
    const names = exact?.wanted.map(({ name }) => name) ?? [];
    // An override has the name of the method that the question is about, and the task is to find where it is.
    const isListed = exact?.wanted.every(
      ({ name, path }) => asked.includes(plainWords(name)) && question.includes(path),
    );
    const evidence = exact
      ? [isListed && `The question names all that it asks for: ${names.join(", ")}.`]
      : [
          isTold(answer) && "The question holds its reference answer.",
          facts.filter(isTold).length * 2 > facts.length &&
            `The question states most of the facts, such as: ${facts.find(isTold)}`,
        ];
    return { flags: flagged("leaky", evidence) };
  },
};

export const checks = [citations, brief];
