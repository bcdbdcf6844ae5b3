import { z } from "zod";
import { count } from "../../../common/words.ts";
import { Fault } from "../../../domain/errors.ts";
import { ratio } from "../../../domain/metric.ts";
import { ModelSpec } from "../../../domain/model.ts";
import { column, type Table } from "../../../domain/table.ts";
import type { Ticket } from "../../../domain/ticket.ts";
import { quoted } from "../../../settings/protocol.ts";
import { asking, promptsOf } from "../../asking.ts";
import type { Source, Step } from "../../kind.ts";
import { numbered } from "../numbered.ts";
import { CATEGORIES, INTENTS, type Intent, intentNamed, SUBJECT } from "../taxonomy.ts";

const LONGEST_ISSUE = 12_000;
const MOST_UNSORTED = 200;
const NAMES = INTENTS.map(({ name }) => name) as [string, ...string[]];
const LIST = INTENTS.map(({ name, category, asks }) => `- ${name} (${category}): ${asks}`).join("\n");

const Shared = z.object({ model: ModelSpec, prompts: z.record(z.string(), z.string()) });
const Asked = z.object({
  questions: z
    .array(z.object({ question: z.string().max(500), template: z.string().max(500), intent: z.enum(NAMES).nullable() }))
    .max(20),
});
const Proposed = z.object({
  intents: z.array(
    z.object({
      title: z.string().max(80),
      category: z.enum(CATEGORIES),
      asks: z.string().max(300),
      questions: z.array(z.number().int()),
    }),
  ),
});

const ExtractInput = Shared.extend({ issue: z.string() });
export const extractStep: Step<z.infer<typeof ExtractInput>, z.infer<typeof Asked>> = {
  name: "extract",
  version: 1,
  input: ExtractInput,
  result: Asked,
  do: async ({ model, prompts, issue }, tools) =>
    asking(await tools.model(model), prompts)("extract", { issue: quoted("issue", issue), intents: LIST }, Asked),
};

const ProposeInput = Shared.extend({ questions: z.array(z.string()) });
export const proposeStep: Step<z.infer<typeof ProposeInput>, z.infer<typeof Proposed>> = {
  name: "propose",
  version: 1,
  input: ProposeInput,
  result: Proposed,
  do: async ({ model, prompts, questions }, tools) =>
    asking(await tools.model(model), prompts)(
      "propose",
      { questions: quoted("questions", numbered(questions)), intents: LIST },
      Proposed,
    ),
};

/** An intent with what people asked of it. */
export interface Taxon extends Intent {
  asked: { question: string; template: string }[];
}

/** The taxonomy, with the questions of these issues sorted into it and new intents for those that fit none. */
export async function sortQuestions(source: Source, model: ModelSpec, tickets: Ticket[]): Promise<Taxon[]> {
  const inputs = tickets.map(({ title, body }) => ({
    model,
    prompts: promptsOf(source.method, "qa", ["extract"]),
    issue: `${title}\n\n${body}`.slice(0, LONGEST_ISSUE).toWellFormed(),
  }));
  const results = await source.work(extractStep, inputs, "Finding the questions in issues");
  const all = results.flatMap((result) => (result instanceof Fault ? [] : result.questions));
  const taxa = INTENTS.map((intent): Taxon => ({ ...intent, asked: all.filter((one) => one.intent === intent.name) }));

  const unsorted = all.filter(({ intent }) => intent === null);
  const left = new Set(unsorted);
  const questions = unsorted.slice(0, MOST_UNSORTED).map(({ question }) => question);
  const input = { model, prompts: promptsOf(source.method, "qa", ["propose"]), questions };
  const proposals = await source.work(proposeStep, unsorted.length > 1 ? [input] : [], "Proposing new intents");
  for (const { title, category, asks, questions: numbers } of proposals.flatMap((one) =>
    one instanceof Fault ? [] : one.intents,
  )) {
    const asked = [...new Set(numbers)].flatMap((number) => unsorted[number - 1] ?? []).filter((one) => left.has(one));
    const name = title
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "");
    if (asked.length < 2 || !name || intentNamed(taxa, title)) continue;
    for (const one of asked) left.delete(one);
    taxa.push({ name, title, category, asks, templates: [], asked });
  }

  const faults = [...results, ...proposals].filter((one) => one instanceof Fault);
  if (faults[0])
    source.note(
      `${count(faults.length, "call")} for the questions in issues failed, and the next build tries again. ${faults[0].message}`,
    );
  if (tickets.length > 0)
    source.show(
      distribution(
        taxa,
        [...left].map(({ question }) => question),
        tickets.length,
      ),
    );
  return taxa;
}

export function templatesOf({ asked }: Taxon): string[] {
  return [...new Set(asked.map(({ template }) => template.trim()).filter((text) => text.includes(SUBJECT)))];
}

function distribution(taxa: Taxon[], others: string[], issues: number): Table {
  const groups = [
    ...CATEGORIES.flatMap((wanted) => taxa.filter(({ category }) => category === wanted)).map(
      ({ category, name, asked }) => ({
        category: category as string | null,
        intent: NAMES.includes(name) ? name : `${name} (new)`,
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
