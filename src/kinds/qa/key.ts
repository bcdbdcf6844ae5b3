import { z } from "zod";
import { CATEGORIES } from "./taxonomy.ts";

/** A function or a type that an exact answer lists. */
export const KeyItem = z.object({
  path: z.string(),
  /** With what holds it, such as `Parser.parse`. */
  name: z.string(),
  startLine: z.number(),
  endLine: z.number(),
  /** Other names that stand for it in its file: those of the functions inside it, and a constructor's class. */
  aliases: z.array(z.string()),
  /** The widest scope in which the last part of its name is unique. */
  isOnlyIn: z.enum(["repository", "file", "holder"]),
  /** It is the definition of a setting or a route, and its name is what users write. */
  isDefinition: z.boolean().optional(),
});
export type KeyItem = z.infer<typeof KeyItem>;

/** What a call returns or raises. */
export const ExpectedResult = z.object({ is: z.enum(["value", "error-type", "error-message"]), text: z.string() });
export type ExpectedResult = z.infer<typeof ExpectedResult>;

export const QaKey = z.object({
  /** As a file of questions has it. */
  question: z.string(),
  /** The reference. */
  answer: z.string(),
  source: z.enum(["computed", "model", "own", "swe-qa"]),
  /** The question is the user's, and the reference a model's. */
  isDrafted: z.boolean().optional(),
  repository: z.string(),
  /** For SWE-QA: the set that its repository was taken from. */
  group: z.string().optional(),
  category: z.enum(CATEGORIES).nullable(),
  intent: z.string().nullable(),
  facts: z.array(z.string()),
  /** For a question with an exact answer. Naming an item of `given` neither earns nor costs points. */
  exact: z
    .object({
      sort: z.string(),
      wanted: z.array(KeyItem).min(1),
      given: z.array(KeyItem),
      result: ExpectedResult.optional(),
    })
    .optional(),
  /** What answering takes. `depth` is the longest chain of calls or bases among the functions. */
  needs: z.object({ files: z.array(z.string()), functions: z.array(z.string()), depth: z.number() }).optional(),
});
export type QaKey = z.infer<typeof QaKey>;
export type Exact = NonNullable<QaKey["exact"]>;

export const Answer = z.object({
  answer: z.string(),
  /** Its program failed or was stopped, so the text may be only an error or a greeting. */
  hasFailed: z.boolean().optional(),
});
export type Answer = z.infer<typeof Answer>;

type NamedItem = Pick<KeyItem, "path" | "name"> & Partial<KeyItem>;

export function itemText({ path, name, startLine, isDefinition }: NamedItem): string {
  return isDefinition ? `${path}:${startLine}` : `${path}::${name}`;
}

/** An answer in the form that exact questions ask for. */
export function listText(items: NamedItem[], result?: ExpectedResult): string {
  return [...(result ? [resultText(result)] : []), "Answer:", ...items.map(itemText)].join("\n");
}

export function resultText({ is, text }: ExpectedResult): string {
  const verb = is === "value" ? "returns" : "fails with";
  return `Result: ${verb} \`${text}\``;
}
