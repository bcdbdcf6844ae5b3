import { z } from "zod";
import { isFields, parseJson } from "../../../common/json.ts";
import { UserError } from "../../../domain/errors.ts";
import type { Source } from "../../kind.ts";
import { CATEGORIES, categoryOf, INTENTS, type Intent, intentNamed, SUBJECT } from "../taxonomy.ts";

const text = z.string().trim();
/** An empty cell of a table says nothing. */
const optional = text.nullish().transform((value) => value || undefined);
const category = optional.transform((value) => value?.toLowerCase()).pipe(z.enum(CATEGORIES).optional());

const REFERENCE = /^(ground_truth|(reference|expected|correct|gold)([ _-]answer)?)$/;
const splitList = (cell: string) => z.array(text).safeParse(parseJson(cell)).data ?? cell.split(/\r?\n/);

const Question = z.preprocess(
  (row) =>
    isFields(row) && !row.answer
      ? { ...row, answer: Object.entries(row).find(([name]) => REFERENCE.test(name))?.[1] ?? row.answer }
      : row,
  z
    .looseObject({
      question: text.min(1),
      answer: optional,
      facts: z
        .union([z.array(text), text.transform(splitList)])
        .nullish()
        .transform((facts) => (facts ?? []).flatMap((fact) => fact.replace(/^\s*([-*]|\d+[.)]) /, "").trim() || [])),
      category,
      intent: optional,
    })
    .transform(({ question, answer, facts, category, intent, ...others }, context) => {
      // A model would otherwise write an answer in place of one that we overlooked.
      const [unread] =
        Object.entries(others).find(([, cell]) => typeof cell === "string" && /\S+ \S+ \S+ \S/.test(cell)) ?? [];
      if (unread && !answer && facts.length === 0)
        context.addIssue(`it has no answer, and the column "${unread}" is not read`);
      return { question, answer, facts, category, intent };
    }),
);
export type OwnQuestion = Omit<z.infer<typeof Question>, "category" | "intent"> & {
  category: Intent["category"] | null;
  intent: string | null;
};

const Template = z.object({
  template: text.refine((value) => value.includes(SUBJECT), `it must hold ${SUBJECT}`),
  intent: text.min(1),
  category,
});

export async function ownQuestions({ settings, rows }: Source): Promise<OwnQuestion[]> {
  const file = settings.qa.questions;
  if (!file)
    throw new UserError("no-questions", "That source needs a file of questions.", "Name one with --questions.");
  const next = "Each row needs a question, and may have answer, facts, category and intent.";
  return (await rows(file, Question, next)).map((row) => {
    const known = intentNamed(INTENTS, row.intent ?? "");
    return {
      ...row,
      intent: known?.name ?? row.intent ?? null,
      category: row.category ?? known?.category ?? categoryOf(row.question),
    };
  });
}

/** The intents that the user has templates for, each with just those. */
export async function ownTemplates({ settings, rows }: Source): Promise<Intent[]> {
  const file = settings.qa.templates;
  const next = `Each row needs a template and an intent: ${INTENTS.map(({ name }) => name).join(", ")}, or one of your own.`;
  const intents: Intent[] = [];
  for (const { template, intent: name, category } of file ? await rows(file, Template, next) : []) {
    const known = intentNamed([...intents, ...INTENTS], name);
    const resolved = category ?? known?.category ?? categoryOf(template);
    if (!resolved)
      throw new UserError(
        "bad-rows",
        `${file}: the intent "${name}" has no category.`,
        `Give it one of: ${CATEGORIES.join(", ")}.`,
      );
    if (known && intents.includes(known)) known.templates.push(template);
    else
      intents.push({ name, title: name, category: resolved, asks: `about ${name}`, ...known, templates: [template] });
  }
  return intents;
}
