import { z } from "zod";
import { likelyCalls } from "../../../agents/ask-once.ts";
import { hashData } from "../../../common/hash.ts";
import { withoutThinking } from "../../../common/without-thinking.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Check, Counts, Grade } from "../../../domain/grade.ts";
import { type Metric, share, sum } from "../../../domain/metric.ts";
import type { Judge } from "../../../domain/run.ts";
import type { Task } from "../../../domain/task.ts";
import type { Calls } from "../../../domain/usage.ts";
import { createAsk, promptsOf } from "../../ask-model.ts";
import type { Grader, JudgeRequest, Tools } from "../../kind.ts";
import type { Answer, QaKey } from "../key.ts";
import { askedQuestion } from "../question.ts";
import { checkCitations, citationsIn, citationText } from "./citations.ts";
import { codebaseOf } from "./codebase.ts";
import {
  anonymize,
  DIMENSIONS,
  type Dimensions,
  type FactStatus,
  HIGHEST,
  judgeDimensions,
  judgeFacts,
  LOWEST,
} from "./model-judge.ts";
import { overlap } from "./overlap.ts";
import { partsOf } from "./read-answer.ts";

const PAPER_VOTES = 5;
const ERROR = /^((api )?error( code)?|traceback \(most recent call last\)):/i;

const Options = z.object({
  paper: z.boolean().default(false),
  votes: z.number().default(1),
  prompts: z.record(z.string(), z.string()).default({}),
});

/** What the tables and the official score files need of a grade. */
export interface AnswerVerdict {
  dimensions?: Dimensions;
  flaw?: "empty";
  /** The citations were not checked, because the repository was not available. */
  isUnchecked?: true;
}

const meanOf = (name: string, whole: string): Metric => ({ ...share(name, [name], [whole]), isMean: true });
export const SCORE: Metric = {
  ...meanOf("score", "questions"),
  meaning: "how much of the known answer it gives",
  isMain: true,
};
export const TOTAL: Metric = { ...meanOf("total", "judged"), meaning: "a model judge's rating" };
export const METRICS: Metric[] = [
  SCORE,
  TOTAL,
  { ...meanOf("citations", "citing"), meaning: "the cited places that exist" },
  ...[meanOf("facts", "withFacts"), ...DIMENSIONS.map((name) => meanOf(name, "judged"))].map((metric) => ({
    ...metric,
    isDetail: true,
  })),
];

export function chooseJudge({ model, method }: JudgeRequest): Judge {
  const { paper, settings } = method;
  if (!model) return { name: "overlap", grader: "overlap", options: {} };
  const defaultVotes = paper ? PAPER_VOTES : 1;
  const { votes = defaultVotes } = settings.qa;
  const names = ["judge", "judge-facts"];
  const prompts = promptsOf(method, "qa", names);
  const hasCustomPrompt = names.some((name) => `qa/${name}` in method.prompts);
  const qualifiers = [
    paper && "paper",
    votes !== defaultVotes && `${votes} vote${votes > 1 ? "s" : ""}`,
    hasCustomPrompt && `own prompt ${hashData(prompts).slice(0, 6)}`,
  ].filter(Boolean);
  const name = model.name + (qualifiers.length > 0 ? ` (${qualifiers.join(", ")})` : "");
  return { name, grader: "model", model: model.spec, options: { paper, votes, prompts } };
}

export function callsToJudge({ facts, answer }: QaKey, judge: Judge): Calls {
  return likelyCalls(Options.parse(judge.options).votes * (facts.length > 0 ? 2 : 1), 5000 + answer.length, 300);
}

async function grade(task: Task<QaKey>, submission: Answer, tools: Tools, judge?: Judge): Promise<Grade> {
  const key = { ...task.key, question: askedQuestion(task) };
  const { paper, votes, prompts } = Options.parse(judge?.options ?? {});
  const text = withoutThinking(submission.answer).trim();
  const { exact, facts } = key;
  const isReference = text === withoutThinking(key.answer).trim();
  const checked = await citationsOf(text, task.base, tools);
  // A judge would give points even to an error message. Text that cites a real place is an answer, and no error.
  const isError = (submission.hasFailed || ERROR.test(text)) && checked?.every(({ flaw }) => flaw) && !isReference;
  const answer = isError || anonymize(text) === "" ? "" : text;
  const cited = answer ? checked : [];
  if (!judge?.model && !exact && answer && !isReference)
    throw new Fault("no-judge", "Only a model can judge this answer. Name one with --judge.", { retry: false });

  let dimensions: Dimensions | undefined;
  let statuses = facts.map((): FactStatus => (answer ? "stated" : "absent"));
  if (judge?.model && !answer) dimensions = Object.fromEntries(DIMENSIONS.map((name) => [name, LOWEST])) as Dimensions;
  else if (judge?.model) {
    const asks = [];
    for (let vote = 1; vote <= votes; vote++) asks.push(createAsk(await tools.model(judge.model, vote), prompts));
    dimensions = await judgeDimensions(asks, key, anonymize(answer));
    if (facts.length > 0) statuses = await judgeFacts(asks, key, anonymize(answer));
  }

  const listed = exact && overlap(exact, answer, await codebaseFor(exact.sort, answer, task.base, tools));
  const stated = facts.length > 0 ? statuses.filter((status) => status === "stated").length / facts.length : undefined;
  const total = dimensions && sum(Object.values(dimensions)) / (HIGHEST * DIMENSIONS.length);
  const score = (paper ? total : undefined) ?? listed?.score ?? stated ?? total ?? Number(isReference);
  const counts: Counts = {
    questions: 1,
    score,
    ...(stated !== undefined && { withFacts: 1, facts: stated }),
    ...(dimensions && {
      judged: 1,
      total,
      ...Object.fromEntries(DIMENSIONS.map((name) => [name, dimensions[name] / HIGHEST])),
    }),
    ...(cited?.length && { citing: 1, citations: cited.filter(({ flaw }) => !flaw).length / cited.length }),
  };
  const checks: Check[] = [
    ...(listed?.checks ?? []),
    ...facts.map(
      (label, index): Check =>
        statuses[index] === "stated"
          ? { label, result: "met", reason: "" }
          : { label, result: "missed", reason: `It is ${statuses[index]}.` },
    ),
    ...(cited ?? []).flatMap((citation): Check[] =>
      citation.flaw ? [{ label: `cites ${citationText(citation)}`, result: "spurious", reason: citation.flaw }] : [],
    ),
  ];
  const atMost = listed && listed.atMost > listed.score && !(paper && total) ? listed.atMost : undefined;
  let reason = reasonForScore(score);
  if (isError) reason = "error-message";
  else if (!answer) reason = "empty-answer";
  const details: AnswerVerdict = {
    ...(dimensions && { dimensions }),
    ...(!answer && { flaw: "empty" }),
    ...(!cited && { isUnchecked: true }),
  };
  return {
    grader: judge?.grader ?? "overlap",
    score,
    counts,
    ...(atMost && { atMost: { score: atMost, counts: { ...counts, score: atMost } } }),
    checks,
    details,
    log: null,
    reason,
    notes: dimensions ? [DIMENSIONS.map((name) => `${name} ${dimensions[name]}`).join(", ")] : [],
    ...(!cited && { isProvisional: true }),
  };
}

export function reasonForScore(score: number): string {
  if (score === 1) return "right";
  return score === 0 ? "wrong" : "partly-right";
}

/** Checks an answer's citations. Undefined if it has some, and the commit is not available. */
async function citationsOf(answer: string, base: string, { repository }: Tools) {
  const citations = citationsIn(answer);
  if (citations.length === 0) return [];
  const commit = await repository.commit(base);
  return commit === undefined ? undefined : checkCitations(citations, await repository.tree(commit));
}

/** Only prose needs the code. */
async function codebaseFor(sort: string, answer: string, base: string, { repository, indexes }: Tools) {
  if (!partsOf(answer, sort).prose || (await repository.commit(base)) === undefined) return undefined;
  return codebaseOf(await indexes.open(repository.options, base), sort);
}

export const graders: Grader<QaKey, Answer>[] = ["overlap", "model"].map((name) => ({
  name,
  version: 6,
  readsFiles: true,
  grade,
}));
