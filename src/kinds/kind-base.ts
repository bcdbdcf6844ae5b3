import type { z } from "zod";

/** What every part of a kind has that works with finished tasks. */
export interface KindBase<Key = unknown, Submission = unknown> {
  name: string;
  /** A key is the part of a task that agents never see. A submission is what an agent hands in. */
  schemas: { key: z.ZodType<Key>; submission: z.ZodType<Submission> };
}
