import { z } from "zod";
import { count } from "../../../common/words.ts";
import { Fault } from "../../../domain/errors.ts";
import { ratio } from "../../../domain/metric.ts";
import { ModelSpec } from "../../../domain/model.ts";
import { column, type Table } from "../../../domain/table.ts";
import type { Ticket } from "../../../domain/ticket.ts";
import { quoted } from "../../../settings/prompts.ts";
import { createAsk, promptsOf } from "../../ask-model.ts";
import type { Source, Step } from "../../kind.ts";
import { numbered } from "../numbered.ts";
import { CATEGORIES, INTENTS, type Intent, intentNamed, SUBJECT } from "../taxonomy.ts";

const MAX_ISSUE_LENGTH = 12_000;
const MAX_UNCLASSIFIED = 200;
const INTENT_NAMES = INTENTS.map(({ name }) => name) as [string, ...string[]];
const INTENT_LIST = INTENTS.map(({ name, category, asks }) => `- ${name} (${category}): ${asks}`).join("\n");

const ModelInput = z.object({ model: ModelSpec, prompts: z.record(z.string(), z.string()) });
const ExtractedQuestions = z.object({
  questions: z
    .array(
      z.object({
        question: z.string().max(500),
        template: z.string().max(500),
        intent: z.enum(INTENT_NAMES).nullable(),
      }),
    )
    .max(20),
});
const ProposedIntents = z.object({
  intents: z.array(
    z.object({
      title: z.string().max(80),
      category: z.enum(CATEGORIES),
      asks: z.string().max(300),
      questions: z.array(z.number().int()),
    }),
  ),
});

const ExtractInput = ModelInput.extend({ issue: z.string() });
export const extractStep: Step<z.infer<typeof ExtractInput>, z.infer<typeof ExtractedQuestions>> = {
  name: "extract",
  version: 1,
  input: ExtractInput,
  result: ExtractedQuestions,
  async do({ model, prompts, issue }, tools) {
    const ask = createAsk(await tools.model(model), prompts);
    return ask("extract", { issue: quoted("issue", issue), intents: INTENT_LIST }, ExtractedQuestions);
  },
};

const ProposeInput = ModelInput.extend({ questions: z.array(z.string()) });
export const proposeStep: Step<z.infer<typeof ProposeInput>, z.infer<typeof ProposedIntents>> = {
  name: "propose",
  version: 1,
  input: ProposeInput,
  result: ProposedIntents,
  async do({ model, prompts, questions }, tools) {
    const ask = createAsk(await tools.model(model), prompts);
    return ask(
      "propose",
      { questions: quoted("questions", numbered(questions)), intents: INTENT_LIST },
      ProposedIntents,
    );
  },
};

/** The issues that questions are extracted from. */
export function ticketsOf(source: Source): Promise<Ticket[]> {
  const { tickets, issues } = source.settings.qa;
  return source.tickets({ file: tickets, most: issues });
}

/** An intent with the questions of that intent which people asked in issues. */
export interface IntentWithQuestions extends Intent {
  asked: { question: string; template: string }[];
}

/** The taxonomy, with the questions of these issues sorted into it and new intents for those that fit none. */
export async function classifyIssueQuestions(
  source: Source,
  model: ModelSpec,
  tickets: Ticket[],
): Promise<IntentWithQuestions[]> {
  const inputs = tickets.map(({ title, body }) => ({
    model,
    prompts: promptsOf(source.method, "qa", ["extract"]),
    issue: `${title}\n\n${body}`.slice(0, MAX_ISSUE_LENGTH).toWellFormed(),
  }));
  const results = await source.work(extractStep, inputs, "Finding the questions in issues");
  const all = results.flatMap((result) => (result instanceof Fault ? [] : result.questions));
  const intents = INTENTS.map(
    (intent): IntentWithQuestions => ({ ...intent, asked: all.filter((entry) => entry.intent === intent.name) }),
  );

  const unclassified = all.filter(({ intent }) => intent === null);
  const left = new Set(unclassified);
  const questions = unclassified.slice(0, MAX_UNCLASSIFIED).map(({ question }) => question);
  const input = { model, prompts: promptsOf(source.method, "qa", ["propose"]), questions };
  const proposals = await source.work(proposeStep, unclassified.length > 1 ? [input] : [], "Proposing new intents");
  const proposed = proposals.flatMap((result) => (result instanceof Fault ? [] : result.intents));
  for (const { title, category, asks, questions: numbers } of proposed) {
    const asked = [...new Set(numbers)]
      .flatMap((number) => unclassified[number - 1] ?? [])
      .filter((entry) => left.has(entry));
    const name = title
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "");
    if (asked.length < 2 || !name || intentNamed(intents, title)) continue;
    for (const entry of asked) left.delete(entry);
    intents.push({ name, title, category, asks, templates: [], asked });
  }

  const faults = [...results, ...proposals].filter((entry) => entry instanceof Fault);
  if (faults[0])
    source.note(
      `${count(faults.length, "call")} for the questions in issues failed, and the next build tries again. ${faults[0].message}`,
    );
  const withoutIntent = [...left].map(({ question }) => question);
  if (tickets.length > 0) source.show(distributionTable(intents, withoutIntent, tickets.length));
  return intents;
}

export function templatesOf({ asked }: IntentWithQuestions): string[] {
  return [...new Set(asked.map(({ template }) => template.trim()).filter((text) => text.includes(SUBJECT)))];
}

function distributionTable(intents: IntentWithQuestions[], others: string[], issues: number): Table {
  const groups = [
    ...CATEGORIES.flatMap((wanted) => intents.filter(({ category }) => category === wanted)).map(
      ({ category, name, asked }) => ({
        category: category as string | null,
        intent: INTENT_NAMES.includes(name) ? name : `${name} (new)`,
        texts: asked.map(({ question }) => question),
      }),
    ),
    { category: null, intent: "none", texts: others },
  ];
  const all = groups.flatMap(({ texts }) => texts).length;
  return {
    name: "asked",
    title: `What people ask, in ${count(issues, "long issue")}`,
    columns: {
      category: column.text("category"),
      intent: column.text("intent"),
      questions: column.number("questions"),
      share: column.share("share"),
      example: column.text("for example"),
    },
    rows: groups.map(({ texts, ...group }) => ({
      ...group,
      questions: texts.length,
      share: ratio(texts.length, all),
      example: texts[0] ?? null,
    })),
    note: "Model-labelled.",
  };
}
