import { plainWords } from "../../common/phrases.ts";
import { flagged } from "../../domain/audit.ts";
import { currentBrief } from "../../domain/edited-brief.ts";
import type { AuditCheck } from "../auditing.ts";
import { checkCitations, citationsIn, citationText } from "./judging/citations.ts";
import type { Answer, QaKey } from "./key.ts";

const citationsCheck: AuditCheck<QaKey, Answer> = {
  name: "citations",
  version: 1,
  needs: "repository",
  async run({ key, base }, { repository }) {
    const checked = await checkCitations(citationsIn(key.answer), await repository.tree(base));
    const evidence = checked.map(
      (citation) => citation.flaw && `The reference cites ${citationText(citation)}. ${citation.flaw}`,
    );
    return { flags: flagged("broken-citation", evidence) };
  },
};

/** A text has leaked if this share of its word pairs is in the question. An ordinary answer repeats less than that. */
const LEAK_SHARE = 0.8;

const briefCheck: AuditCheck<QaKey, Answer> = {
  name: "brief",
  version: 1,
  async run(task) {
    const { exact, facts, answer } = task.key;
    const { prompt, question = prompt } = currentBrief(task);
    const questionWords = plainWords(question);
    const isInQuestion = (text: string) => {
      const words = plainWords(text).trim().split(" ");
      const pairs =
        words.length > 1 ? words.slice(1).map((word, index) => ` ${words[index]} ${word} `) : [` ${words[0]} `];
      return pairs.filter((pair) => questionWords.includes(pair)).length >= LEAK_SHARE * pairs.length;
    };
    const names = exact?.wanted.map(({ name }) => name) ?? [];
    // An override has the name of the method that the question is about, and the task is to find where it is.
    const isListed = exact?.wanted.every(
      ({ name, path }) => questionWords.includes(plainWords(name)) && question.includes(path),
    );
    const evidence = exact
      ? [isListed && `The question names all that it asks for: ${names.join(", ")}.`]
      : [
          isInQuestion(answer) && "The question holds its reference answer.",
          facts.filter(isInQuestion).length * 2 > facts.length &&
            `The question states most of the facts, such as: ${facts.find(isInQuestion)}`,
        ];
    return { flags: flagged("leaky", evidence) };
  },
};

export const checks = [citationsCheck, briefCheck];
