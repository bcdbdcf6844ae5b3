import { shuffled } from "../../../common/random.ts";
import { type Dropped, droppedByFault, unfit } from "../../../domain/dropped.ts";
import { Fault, UserError } from "../../../domain/errors.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import { BUDGET_SPENT } from "../../../models/meter.ts";
import type { Element } from "../../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { termsOf } from "../../../repository/code/search/terms.ts";
import { promptsOf } from "../../ask-model.ts";
import type { Source } from "../../kind.ts";
import type { QaKey } from "../key.ts";
import { jaccard, nameOf, subjectsOf } from "../sample.ts";
import { type Intent, intentNamed } from "../taxonomy.ts";
import { withBehaviour } from "./centres.ts";
import { classifyIssueQuestions, templatesOf, ticketsOf } from "./issue-questions.ts";
import { type Quota, quotasOf } from "./mix.ts";
import { type OwnQuestion, ownTemplates } from "./own.ts";
import { NEEDS_NO_CODE, WRITING_PROMPTS, type WriteInput, type WriteResult, writeStep } from "./write-step.ts";

const TRIES_PER_QUESTION = 4;
const TEMPLATES_SHOWN = 4;
const MAX_SIMILARITY = 0.75;
/** A model knows a repository by heart if it answers this many questions without the code, and this share of them. */
const BY_HEART = { questions: 8, share: 0.75 };

export type QuestionOutcome = { key: QaKey; flags: string[] } | Dropped;
type WeightedIntent = Intent & { weight: number };

interface Try {
  quota: Quota;
  intent: Intent;
  centre: Element;
  /** Undefined while it is being written. */
  outcome?: QuestionOutcome;
}

const hasKey = ({ outcome }: Try) => outcome !== undefined && "key" in outcome;
const needsNoCode = ({ outcome }: Try) =>
  outcome !== undefined && "key" in outcome && outcome.flags.includes(NEEDS_NO_CODE);

/**
 * Writes questions in rounds. A round tries only as many as the quotas still lack, so that no call is wasted. A question
 * that needs no code is replaced, unless its replacement would hardly need any either.
 */
export async function writtenQuestions(
  source: Source,
  index: CodeIndex,
  model: ModelSpec,
  limit: number,
): Promise<QuestionOutcome[]> {
  const { seed, mix } = source.settings.qa;
  const intents = await intentsOf(source, model);
  if (mix === "issues" && intents.every(({ weight }) => weight === 0))
    throw new UserError(
      "no-issues",
      "No question was found in an issue, so there is no mix to follow.",
      "Give --tickets or a forge, or leave out --mix.",
    );
  const quotas = quotasOf(intents, limit, mix === "issues" ? ({ weight }) => weight : undefined);
  const centres = await withBehaviour(index, subjectsOf(index, source.settings));

  const outcomes: QuestionOutcome[] = [];
  const tries: Try[] = [];
  let isKnownByHeart = false;
  const hasFailed = (tried: Try) =>
    tried.outcome !== undefined && (!hasKey(tried) || (needsNoCode(tried) && !isKnownByHeart));
  const used = new Set<string>();
  const nextTry = (quota: Quota) => {
    const ofQuota = tries.filter((tried) => tried.quota === quota);
    const keptOrPending = ofQuota.filter((tried) => !hasFailed(tried));
    if (keptOrPending.length >= quota.wanted || ofQuota.length >= TRIES_PER_QUESTION * quota.wanted) return [];
    // An intent that keeps failing gives way to the others of its quota.
    const load = (intent: Intent) =>
      ofQuota
        .filter((tried) => tried.intent === intent)
        .reduce((total, tried) => total + (hasFailed(tried) ? 0.25 : 1), 0);
    const [intent] = quota.intents.toSorted((a, b) => load(a) - load(b)) as [Intent];
    const centre = centres
      .map((_, position) => centres[(tries.length + position) % centres.length] as Element)
      .find((element) => !used.has(`${intent.name} ${nameOf(element)}`));
    if (!centre) return [];
    used.add(`${intent.name} ${nameOf(centre)}`);
    const entry: Try = { quota, intent, centre };
    tries.push(entry);
    return [entry];
  };

  let isStopped = false;
  while (!isStopped) {
    const round: ReturnType<typeof nextTry> = [];
    for (let more = quotas.flatMap(nextTry); more.length > 0; more = quotas.flatMap(nextTry)) round.push(...more);
    const inputs = round.map(({ intent, centre }) =>
      inputOf(source, model, {
        centre: { path: centre.file.path, scope: centre.scope },
        category: intent.category,
        asks: intent.asks,
        templates: shuffled(templatesFor(intent, centre), [seed, nameOf(centre)]).slice(0, TEMPLATES_SHOWN),
      }),
    );
    const results = await source.work(writeStep, inputs, "Writing and reviewing questions");
    for (const [position, entry] of round.entries()) {
      const { category, name: intent } = entry.intent;
      const outcome = outcomeOf(
        source,
        outcomes,
        results[position] as WriteResult | Fault,
        `${intent} of ${nameOf(entry.centre)}`,
        {
          source: "model",
          category,
          intent,
        },
      );
      entry.outcome = outcome;
      outcomes.push(outcome);
    }
    isStopped =
      results.every((result) => result instanceof Fault) ||
      results.some((result) => result instanceof Fault && result.code === BUDGET_SPENT);
    const remembered = tries.filter(needsNoCode).length;
    isKnownByHeart = remembered >= Math.max(BY_HEART.questions, BY_HEART.share * tries.filter(hasKey).length);
  }
  return fillQuotas(source, quotas, tries);
}

/** The outcome of each try. Questions that need no code take only the places that the others leave. */
function fillQuotas(source: Source, quotas: Quota[], tries: Try[]): QuestionOutcome[] {
  const kept = quotas.flatMap((quota) =>
    tries
      .filter((tried) => tried.quota === quota && hasKey(tried))
      .sort((a, b) => Number(needsNoCode(a)) - Number(needsNoCode(b)))
      .slice(0, quota.wanted),
  );
  const short = quotas.flatMap((quota) => {
    const { length } = kept.filter((tried) => tried.quota === quota);
    return length < quota.wanted ? `${length} of ${quota.wanted} for ${quota.name}` : [];
  });
  if (short.length > 0)
    source.note(`The questions are not evenly spread over the categories: there are only ${short.join(", ")}.`);
  const flagged = kept.filter(needsNoCode).length;
  if (flagged > 0)
    source.note(
      `The model answers ${flagged} of the ${kept.length} written questions without the code, so they may measure memory. They are flagged ${NEEDS_NO_CODE}. Run --agent direct:MODEL beside your agents to see what memory alone scores.`,
    );
  return tries.map((tried) => {
    const outcome = tried.outcome as QuestionOutcome;
    if (kept.includes(tried) || !("key" in outcome)) return outcome;
    const subject = { change: source.head.commit, subject: outcome.key.question };
    return unfit(subject, NEEDS_NO_CODE, "The model answers it without the repository.");
  });
}

/** The user's questions. A model answers those that have no answer, and splits those that have no facts. */
export async function completeOwn(source: Source, questions: OwnQuestion[]): Promise<QuestionOutcome[]> {
  const { model } = source;
  const open = questions.filter(({ facts }) => model && facts.length === 0);
  const inputs = open.map(({ question, answer }) => inputOf(source, model as ModelSpec, { question, answer }));
  const results = await source.work(writeStep, inputs, "Completing your questions");
  const outcomes: QuestionOutcome[] = [];
  for (const own of questions) {
    const { question, facts, answer = facts.join("\n"), category, intent } = own;
    const missing = {
      question,
      reason: "no-answer",
      message: "It has no answer and no facts. With --model, a model writes them.",
    };
    const result = results[open.indexOf(own)] ?? (answer ? { question, answer, facts, flags: [] } : missing);
    outcomes.push(
      outcomeOf(source, outcomes, result, question, {
        source: "own",
        category,
        intent,
        ...(!answer && { isDrafted: true }),
      }),
    );
  }
  return outcomes;
}

function templatesFor({ templates, ofTypes = [], ofFunctions = [] }: Intent, centre: Element): string[] {
  return [...templates, ...(centre.isType ? ofTypes : ofFunctions)];
}

function inputOf({ head, name, method }: Source, model: ModelSpec, from: WriteInput["from"]): WriteInput {
  return {
    change: head.commit,
    repository: name,
    model,
    retrieval: method.retrieval,
    prompts: promptsOf(method, "qa", WRITING_PROMPTS),
    from,
  };
}

function outcomeOf(
  source: Source,
  earlier: QuestionOutcome[],
  result: WriteResult | Fault,
  subject: string,
  labels: Pick<QaKey, "source" | "category" | "intent" | "isDrafted">,
): QuestionOutcome {
  const change = source.head.commit;
  if (result instanceof Fault) return droppedByFault(result, { change, subject });
  if ("reason" in result) return unfit({ change, subject: result.question ?? subject }, result.reason, result.message);
  const { flags, ...written } = result;
  const isAlike = (a: string, b: string) => jaccard(new Set(termsOf(a)), new Set(termsOf(b))) >= MAX_SIMILARITY;
  const duplicate = earlier.find((outcome) => {
    if (!("key" in outcome)) return false;
    const { question, facts } = outcome.key;
    if (question === written.question) return true;
    // The user's own questions are dropped only if they are identical.
    if (labels.source !== "model") return false;
    return isAlike(question, written.question) || isAlike(facts.join(" "), written.facts.join(" "));
  });
  if (duplicate && "key" in duplicate)
    return unfit({ change, subject: written.question }, "near-duplicate", `It is much like: ${duplicate.key.question}`);
  return { key: { ...written, ...labels, repository: source.name }, flags };
}

/** The built-in intents, with the user's templates and those from issues. `weight` is how often people ask about each. */
async function intentsOf(source: Source, model: ModelSpec): Promise<WeightedIntent[]> {
  const own = await ownTemplates(source);
  const classified = await classifyIssueQuestions(source, model, await ticketsOf(source));
  const intents = classified.map((intent) => ({
    ...intent,
    templates: [...intent.templates, ...templatesOf(intent)],
    weight: intent.asked.length,
  }));
  for (const intent of own) {
    const known = intentNamed(intents, intent.name);
    if (known) known.templates.push(...intent.templates);
    else intents.push({ ...intent, asked: [], weight: 0 });
  }
  return intents.filter(({ templates }) => templates.length > 0);
}
