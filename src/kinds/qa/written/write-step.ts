import { z } from "zod";
import { denseOf } from "../../../agents/searching.ts";
import { CommitId } from "../../../common/hash.ts";
import { withoutThinking } from "../../../common/without-thinking.ts";
import { ModelSpec } from "../../../domain/model.ts";
import { Retrieval } from "../../../domain/retrieval.ts";
import { type Element, elementsOf } from "../../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { search } from "../../../repository/code/search/search.ts";
import { fill, quoted } from "../../../settings/prompts.ts";
import { type AskModel, createAsk } from "../../ask-model.ts";
import type { Step, Tools } from "../../kind.ts";
import { judgeFacts } from "../judging/model-judge.ts";
import { QaKey } from "../key.ts";
import { numbered } from "../numbered.ts";
import { characterBudget, elementOf, type Passage, textOf } from "../sources.ts";
import { CATEGORIES, categoryOf, SUBJECT } from "../taxonomy.ts";
import { draftAnswer, needsOf, splitFacts } from "./draft.ts";
import { definitionsNamed, excerptsOf, passagesAt, passagesOf, surroundings } from "./excerpts.ts";
import { reviewQuestion } from "./review.ts";

export const WRITING_PROMPTS = ["ask", "draft", "facts", "review", "settle", "brief", "direct", "judge-facts"];
/** The usual number: the question, its answer, the facts, two for the answer without the code, and two reviews. */
export const CALLS_TO_WRITE = 7;
/** The flag of a question that the model answers without the repository. */
export const NEEDS_NO_CODE = "needs-no-code";

const MAX_SOURCE_CHARACTERS = 48_000;
const SUBJECT_NEIGHBOURS = 20;
const SEARCH_HITS = 8;
const HIT_NEIGHBOURS = 12;
/** A model that states this share of the facts without the repository does not need it. */
const NO_CODE_SHARE = 0.5;

const Input = z.object({
  change: CommitId,
  repository: z.string(),
  model: ModelSpec,
  retrieval: Retrieval.optional(),
  prompts: z.record(z.string(), z.string()),
  from: z.union([
    z.object({
      centre: z.object({ path: z.string(), scope: z.number() }),
      category: z.enum(CATEGORIES),
      asks: z.string(),
      templates: z.array(z.string()),
    }),
    /** The user's. One that comes with its answer is only split into facts. */
    z.object({ question: z.string(), answer: z.string().optional() }),
  ]),
});
export type WriteInput = z.infer<typeof Input>;

const Written = QaKey.pick({ question: true, answer: true, facts: true, needs: true }).extend({
  flags: z.array(z.string()),
});
const Result = z.union([
  Written,
  z.object({ question: z.string().nullable(), reason: z.string(), message: z.string() }),
]);
export type WriteResult = z.infer<typeof Result>;

/** Writes one question with its key, or says why there is none. The cheap checks come before the costly ones. */
export const writeStep: Step<WriteInput, WriteResult> = {
  name: "write",
  version: 3,
  input: Input,
  result: Result,
  async do(input, tools) {
    const { change, repository, model, prompts, from } = input;
    const askAs = async (sample: number) => createAsk(await tools.model(model, sample), prompts);
    const ask = await askAs(1);
    if ("question" in from && from.answer)
      return {
        question: from.question,
        answer: from.answer,
        facts: await splitFacts(ask, from.question, from.answer),
        flags: [],
      };

    const index = await tools.indexes.open(tools.repository.options, change);
    const room = characterBudget(model, MAX_SOURCE_CHARACTERS);
    const { question, subgraph } =
      "question" in from
        ? { question: from.question, subgraph: [] }
        : await writeQuestion(index, ask, repository, from, room);
    const dropped = (reason: string, message: string) => ({ question, reason, message });
    if (!question) return dropped("no-question", "The model found no such question in this code.");
    if ("category" in from && categoryOf(question) !== from.category)
      return dropped("wrong-category", `The question was to start with "${from.category}".`);

    const hits = await search(index, {
      text: question,
      limit: SEARCH_HITS,
      perFile: 3,
      dense: await denseOf(input.retrieval, tools.model),
    });
    const named = [...question.matchAll(/`([^`]+)`/g)].flatMap(([, name]) => definitionsNamed(index, name as string));
    const found = hits.slice(0, 3).flatMap((hit) => elementOf(index, hit) ?? []);
    // What the question was written from comes first, so that its answer never sees less than its writer did.
    const passages = [
      ...subgraph,
      ...named.flatMap((element) => passagesOf(element)),
      ...hits.flatMap((hit) => passagesAt(index, hit)),
      ...surroundings(index, [...new Set([...named, ...found])], HIT_NEIGHBOURS),
    ];
    const tree = await tools.repository.tree(change);
    const draft = await draftAnswer(ask, { repository, question, index, passages, room, tree });
    if ("reason" in draft) return dropped(draft.reason, draft.message);
    const { answer, cited, shown } = draft;
    const facts = await splitFacts(ask, question, answer);

    const needsNoCode = await isAnswerableWithoutCode(input, tools, ask, { question, facts });
    const objection = await reviewQuestion(askAs, prompts, { question, answer, facts, shown });
    if (objection) return dropped(objection.reason, objection.message);
    return { question, answer, facts, needs: needsOf(index, cited), flags: needsNoCode ? [NEEDS_NO_CODE] : [] };
  },
};

async function writeQuestion(
  index: CodeIndex,
  ask: AskModel,
  repository: string,
  { centre: { path, scope }, category, asks, templates }: Exclude<WriteInput["from"], { question: string }>,
  room: number,
): Promise<{ question: string | null; subgraph: Passage[] }> {
  const file = index.files.get(path);
  const centre = (file && elementsOf(file)[scope]) as Element;
  const subgraph = await excerptsOf(
    index,
    [...passagesOf(centre, `${centre.fullName}, the centre`), ...surroundings(index, [centre], SUBJECT_NEIGHBOURS)],
    room / 2,
  );
  const patterns = templates.map((template) => template.replaceAll(SUBJECT, () => `\`${centre.fullName}\``));
  const values = {
    repository,
    intent: asks,
    category: category.replace(/^./, (letter) => letter.toUpperCase()),
    templates: quoted("templates", numbered(patterns)),
    sources: textOf(subgraph),
  };
  const { question } = await ask("ask", values, z.object({ question: z.string().max(1000).nullable() }));
  return { question: question?.replace(/\s+/g, " ").trim() || null, subgraph };
}

async function isAnswerableWithoutCode(
  { model, prompts, repository }: WriteInput,
  tools: Tools,
  ask: AskModel,
  key: Pick<QaKey, "question" | "facts">,
) {
  const brief = fill(prompts.brief ?? "", { repository, question: key.question }).trim();
  const answerer = await tools.model(model);
  const reply = await answerer.text({ prompt: fill(prompts.direct ?? "", { brief }) });
  const guess = withoutThinking(reply).trim();
  const statuses = guess ? await judgeFacts([ask], key, guess) : [];
  return statuses.filter((status) => status === "stated").length >= NO_CODE_SHARE * key.facts.length;
}
