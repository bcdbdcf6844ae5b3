import { shuffled } from "../../../common/random.ts";
import { type Dropped, lostTo, unfit } from "../../../domain/dropped.ts";
import { Fault, UserError } from "../../../domain/errors.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import { BUDGET_SPENT } from "../../../models/meter.ts";
import type { Element } from "../../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { termsOf } from "../../../repository/code/search/terms.ts";
import { promptsOf } from "../../asking.ts";
import type { Source } from "../../kind.ts";
import type { QaKey } from "../key.ts";
import { likeness, nameOf, subjectsOf } from "../sample.ts";
import { type Intent, intentNamed } from "../taxonomy.ts";
import { sortQuestions, templatesOf } from "./asked.ts";
import { type Quota, quotasOf } from "./mix.ts";
import { type OwnQuestion, ownTemplates } from "./own.ts";
import { WRITING_PROMPTS, type WriteInput, type WriteResult, writeStep } from "./write-step.ts";

const TRIES_PER_QUESTION = 4;
const SHORTEST_CENTRE = 5;
const TEMPLATES_SHOWN = 4;
const MOST_ALIKE = 0.75;

export type Made = { key: QaKey; flags: string[] } | Dropped;
type Weighted = Intent & { weight: number };

/** Writes questions in rounds, each for just what the quotas still lack, so that no call goes on a question too many. */
export async function writtenQuestions(
  source: Source,
  index: CodeIndex,
  model: ModelSpec,
  limit: number,
): Promise<Made[]> {
  const { seed, mix } = source.settings.qa;
  const intents = await intentsOf(source, model);
  if (mix === "issues" && intents.every(({ weight }) => weight === 0))
    throw new UserError(
      "no-issues",
      "No question was found in an issue, so there is no mix to follow.",
      "Give --tickets or a forge, or leave out --mix.",
    );
  const quotas = quotasOf(intents, limit, mix === "issues" ? ({ weight }) => weight : undefined);
  const centres = subjectsOf(index, source.settings).filter(
    ({ definition: { start, end } }) => end - start + 1 >= SHORTEST_CENTRE,
  );

  const made: Made[] = [];
  const tries: { quota: Quota; intent: Intent; isKept: boolean | undefined }[] = [];
  const used = new Set<string>();
  const nextTry = (quota: Quota) => {
    const own = tries.filter((one) => one.quota === quota);
    const standing = own.filter(({ isKept }) => isKept !== false);
    if (standing.length >= quota.wanted || own.length >= TRIES_PER_QUESTION * quota.wanted) return [];
    // An intent that keeps failing gives way to the others of its quota.
    const load = (intent: Intent) =>
      own.filter((one) => one.intent === intent).reduce((total, one) => total + (one.isKept === false ? 0.25 : 1), 0);
    const [intent] = quota.intents.toSorted((a, b) => load(a) - load(b)) as [Intent];
    const centre = centres
      .map((_, at) => centres[(tries.length + at) % centres.length] as Element)
      .find((one) => !used.has(`${intent.name} ${nameOf(one)}`));
    if (!centre) return [];
    used.add(`${intent.name} ${nameOf(centre)}`);
    const entry = { quota, intent, centre, isKept: undefined as boolean | undefined };
    tries.push(entry);
    return [entry];
  };

  for (let isStopped = false; !isStopped; ) {
    const round: ReturnType<typeof nextTry> = [];
    for (let more = quotas.flatMap(nextTry); more.length > 0; more = quotas.flatMap(nextTry)) round.push(...more);
    const inputs = round.map(({ intent: { category, asks, templates }, centre }) =>
      inputOf(source, model, {
        centre: { path: centre.file.path, scope: centre.scope },
        category,
        asks,
        templates: shuffled(templates, [seed, nameOf(centre)]).slice(0, TEMPLATES_SHOWN),
      }),
    );
    const results = await source.work(writeStep, inputs, "Writing and reviewing questions");
    for (const [at, entry] of round.entries()) {
      const { category, name: intent } = entry.intent;
      const one = settle(source, made, results[at] as WriteResult | Fault, `${intent} of ${nameOf(entry.centre)}`, {
        source: "model",
        category,
        intent,
      });
      entry.isKept = "key" in one;
      made.push(one);
    }
    isStopped =
      results.every((one) => one instanceof Fault) ||
      results.some((one) => one instanceof Fault && one.code === BUDGET_SPENT);
  }

  const short = quotas.flatMap((quota) => {
    const kept = tries.filter((one) => one.quota === quota && one.isKept).length;
    return kept < quota.wanted ? `${kept} of ${quota.wanted} for ${quota.name}` : [];
  });
  if (short.length > 0) source.note(`The mix is uneven: there are only ${short.join(", ")}.`);
  return made;
}

/** The user's questions. A model answers those that have no answer, and splits those that have no facts. */
export async function completeOwn(source: Source, questions: OwnQuestion[]): Promise<Made[]> {
  const { model } = source;
  const open = questions.filter(({ facts }) => model && facts.length === 0);
  const inputs = open.map(({ question, answer }) => inputOf(source, model as ModelSpec, { question, answer }));
  const results = await source.work(writeStep, inputs, "Completing your questions");
  const made: Made[] = [];
  for (const own of questions) {
    const { question, facts, answer = facts.join("\n"), category, intent } = own;
    const missing = {
      question,
      reason: "no-answer",
      message: "It has no answer and no facts. With --model, a model writes them.",
    };
    const result = results[open.indexOf(own)] ?? (answer ? { question, answer, facts, flags: [] } : missing);
    made.push(
      settle(source, made, result, question, { source: "own", category, intent, ...(!answer && { isDrafted: true }) }),
    );
  }
  return made;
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

function settle(
  source: Source,
  earlier: Made[],
  result: WriteResult | Fault,
  subject: string,
  labels: Pick<QaKey, "source" | "category" | "intent" | "isDrafted">,
): Made {
  const change = source.head.commit;
  if (result instanceof Fault) return lostTo(result, { change, subject });
  if ("reason" in result) return unfit({ change, subject: result.question ?? subject }, result.reason, result.message);
  const { flags, ...written } = result;
  const isAlike = (a: string, b: string) => likeness(new Set(termsOf(a)), new Set(termsOf(b))) >= MOST_ALIKE;
  // The user's own are dropped only where they are the very same.
  const twin = earlier.find(
    (one) =>
      "key" in one &&
      (one.key.question === written.question ||
        (labels.source === "model" &&
          (isAlike(one.key.question, written.question) || isAlike(one.key.facts.join(" "), written.facts.join(" "))))),
  );
  if (twin && "key" in twin)
    return unfit({ change, subject: written.question }, "near-duplicate", `It is much like: ${twin.key.question}`);
  return { key: { ...written, ...labels, repository: source.name }, flags };
}

/** Ours, with the user's templates and those from the repository's issues. `weight` is how often people ask it. */
async function intentsOf(source: Source, model: ModelSpec): Promise<Weighted[]> {
  const own = await ownTemplates(source);
  const taxa = await sortQuestions(source, model, await source.tickets());
  const intents = taxa.map((taxon) => ({
    ...taxon,
    templates: [...taxon.templates, ...templatesOf(taxon)],
    weight: taxon.asked.length,
  }));
  for (const intent of own) {
    const known = intentNamed(intents, intent.name);
    if (known) known.templates.push(...intent.templates);
    else intents.push({ ...intent, asked: [], weight: 0 });
  }
  return intents.filter(({ templates }) => templates.length > 0);
}
