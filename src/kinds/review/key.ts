import { z } from "zod";
import { Hash } from "../../common/hash.ts";

/** Lines of a file as the change leaves it. */
export const CodeLocation = z.object({ path: z.string(), startLine: z.number().int(), endLine: z.number().int() });
export type CodeLocation = z.infer<typeof CodeLocation>;

/** A problem that the change is known to have. */
export const Finding = z.object({
  summary: z.string(),
  /** Null unless a model or a dataset gave it. */
  type: z.string().nullable(),
  /** A review that points at any one of them has found it. Empty where they are unknown. */
  places: z.array(CodeLocation),
  /** The faulty code, and the commit that wrote it. */
  snippet: z.string(),
  commit: z.string(),
  /** When it came to light, and in whose words. */
  raised: z.object({ at: z.string(), comment: z.string() }),
  mended: z.object({ commit: z.string(), snippet: z.string(), explanation: z.string() }).nullable(),
});
export type Finding = z.infer<typeof Finding>;

export const ReviewSource = z.enum(["escaped-defect", "human-review", "agent-patch", "swr-bench"]);

export const ReviewKey = z.object({
  source: ReviewSource,
  /** What it is reported under: its source, or for escaped defects `proved` or `traced`. A clean task has its partner's. */
  group: z.string(),
  /** Empty for a clean change. */
  findings: z.array(Finding),
  /** Problems that only blame points at, in a change that has proved ones. A point on one counts neither way. */
  doubted: z.array(Finding).optional(),
  /** For a faulty change with a twin: the index of the finding that the twin repairs. */
  twinned: z.number().int().optional(),
  /** For a twin: the problem that it no longer has, at the lines that those of the original became. */
  repaired: Finding.optional(),
  paths: z.array(z.string()),
  /** Added and removed. */
  lines: z.number(),
  /** What the location judge makes of a review that flags every edit, and what one blind guess finds. */
  blanket: z.object({ points: z.number(), found: z.number(), guessed: z.number() }),
  /** The text of what people said. */
  discussion: Hash.nullable(),
  /** By login: what it had posted on this state of the change, as a review. */
  posted: z.record(z.string(), Hash),
  /** The agents that wrote the change. */
  authors: z.array(z.object({ agent: z.string(), model: z.string().nullable() })),
  /** What an export needs: a `Provenance`, or the imported line as it was. */
  record: z.object({ format: z.string(), content: Hash }),
});
export type ReviewKey = z.infer<typeof ReviewKey>;

/** A twin is a faulty change with a later fix folded in. It is known to be clean only of that one defect. */
export function isTwin(key: Pick<ReviewKey, "repaired">): boolean {
  return key.repaired !== undefined;
}

/** Null where none was handed in. The empty text is a review that has nothing to say. */
export const Review = z.object({ review: z.string().nullable() });
export type Review = z.infer<typeof Review>;
