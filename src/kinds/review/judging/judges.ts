import { z } from "zod";
import { likelyCalls } from "../../../agents/ask-once.ts";
import { hashData } from "../../../common/hash.ts";
import { withoutThinking } from "../../../common/without-thinking.ts";
import { UserError } from "../../../domain/errors.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import { readProposal } from "../../../domain/proposal.ts";
import type { Judge } from "../../../domain/run.ts";
import type { Task } from "../../../domain/task.ts";
import type { Calls } from "../../../domain/usage.ts";
import { withPaperTuning } from "../../../settings/protocol.ts";
import { createAsk, promptsOf } from "../../ask-model.ts";
import type { Grader, JudgeRequest, Tools } from "../../kind.ts";
import { isTwin, type Review, type ReviewKey } from "../key.ts";
import { judgedTask } from "../twins/grade.ts";
import { TYPE_LIST } from "../types.ts";
import { bleu } from "./bleu.ts";
import { withChecks } from "./check-points.ts";
import { gradeVerdict } from "./grade-verdict.ts";
import { judgeByLocation, requirePlaces } from "./location-judge.ts";
import { MEASURES, withMeasures } from "./measures.ts";
import { judgeAtOnce, judgeInTwoSteps } from "./model-judge.ts";
import { DEFAULT_MIN_SEVERITY } from "./noise.ts";
import { emptyVerdict, type ReviewVerdict } from "./verdict.ts";

const Prompts = z.record(z.string(), z.string()).default({});
const Options = z.object({ paper: z.boolean().default(false), prompts: Prompts, minSeverity: z.number().default(1) });
const Extras = z.object({ measures: z.array(z.string()).default([]), prompts: Prompts });

function optionsOf(judge: Judge | undefined) {
  const options = Options.parse(judge?.options ?? {});
  const extras = Extras.parse(judge?.extras ?? {});
  return { ...options, ...extras, prompts: { ...options.prompts, ...extras.prompts } };
}
type JudgeOptions = ReturnType<typeof optionsOf>;

export function chooseJudge({ model, measures: requested, method }: JudgeRequest): Judge {
  const { paper } = method;
  const measures = [...new Set(requested)].sort();
  const unknown = measures.find((name) => !MEASURES.includes(name));
  if (unknown)
    throw new UserError("unknown-measure", `There is no measure "${unknown}".`, `Choose from: ${MEASURES.join(", ")}.`);
  const byModel = measures.filter((name) => name !== "bleu");
  if (!model && byModel.length > 0)
    throw new UserError("no-model", `The measure "${byModel[0]}" takes a model.`, "Name one with --judge.");
  const modelPrompts = paper ? ["judge"] : ["split", "match", "check"];
  const modelGrader = paper ? "model" : "model-with-code";
  const names = model ? modelPrompts : [];
  const prompts = promptsOf(method, "review", names);
  const hasCustomPrompt = names.some((name) => `review/${name}` in method.prompts);
  const { minSeverity } = method.settings.review;
  const floor = !paper && minSeverity !== DEFAULT_MIN_SEVERITY && `severity ${minSeverity}+`;
  const qualifiers = [paper && "paper", floor, hasCustomPrompt && `own prompt ${hashData(prompts).slice(0, 6)}`]
    .filter(Boolean)
    .join(", ");
  return {
    name: (model?.name ?? "location") + (qualifiers && ` (${qualifiers})`),
    grader: model ? modelGrader : "location",
    ...(model && { model: withPaperTuning(model.spec, method, { temperature: 0, maxOutputTokens: 8192 }) }),
    options: { paper, prompts, ...(!paper && { minSeverity }) },
    ...(measures.length > 0 && { extras: { measures, prompts: promptsOf(method, "review", byModel) } }),
  };
}

/** How many points of a review are taken to lie outside the key, for an estimate. */
const LIKELY_CHECKS = 2;

export function callsToJudge({ findings }: ReviewKey, judge: Judge): Calls {
  const { paper, measures } = optionsOf(judge);
  const judging = paper ? 1 : 1 + Number(findings.length > 0) + LIKELY_CHECKS;
  const calls = judging + measures.filter((name) => name !== "bleu").length;
  return likelyCalls(calls, paper ? 16_000 : 6000, 800);
}

type Decide = (
  task: Task<ReviewKey>,
  review: string,
  options: JudgeOptions,
  tools: Tools,
  judge?: Judge,
) => Promise<ReviewVerdict>;

/** Makes a grader. A missing or empty review is graded without asking the judge. */
function grader(name: string, decide: Decide, check?: (key: ReviewKey) => void): Grader<ReviewKey, Review> {
  return {
    name,
    version: 6,
    async grade(task, { review }, tools, judge) {
      const { key } = task;
      const options = optionsOf(judge);
      check?.(key);
      const text = withoutThinking(review ?? "").trim();
      const verdict = text
        ? await decide(judgedTask(task), text, options, tools, judge)
        : { ...emptyVerdict(key, false), flaw: review === null ? ("missing" as const) : ("empty" as const) };
      const reference = key.findings.map(({ raised, summary }) => raised.comment || summary).join("\n");
      const extra = options.measures.includes("bleu") && reference && { bleu: bleu(text, reference) };
      const grade = gradeVerdict(name, key, { ...verdict, ...extra }, options.paper);
      return verdict.isCheckedByDiff ? { ...grade, isProvisional: true } : grade;
    },
  };
}

export const graders = [
  grader(
    "location",
    async ({ key }, review, { minSeverity }) => judgeByLocation(key, review, minSeverity),
    requirePlaces,
  ),
  grader("model", async (task, review, options, tools, judge) => {
    const input = await judgeInput(task, review, options, tools, judge);
    const { discussion } = task.key;
    const verdict = await judgeAtOnce(input, discussion ? `${await tools.blobs.get(discussion)}` : "");
    return withMeasures(verdict, input, options.measures);
  }),
  {
    ...grader("model-with-code", async (task, review, options, tools, judge) => {
      const input = await judgeInput(task, review, options, tools, judge);
      const verdict = await judgeInTwoSteps(input, options.minSeverity);
      // Other points on a twin count neither way, so nothing is spent on them.
      if (isTwin(task.key)) return verdict;
      return withMeasures(await withChecks(verdict, task, input, tools), input, options.measures);
    }),
    readsFiles: true,
  },
];

async function judgeInput(...[task, review, { prompts }, { blobs, model }, judge]: Parameters<Decide>) {
  const ask = createAsk(await model(judge?.model as ModelSpec), prompts, { types: TYPE_LIST });
  return { key: task.key, review, ask, proposal: await readProposal(task.proposal, blobs) };
}
