import { z } from "zod";
import { GoldConditions } from "./gold-passes.ts";
import type { Job } from "./job.ts";

/** Asks the machine that runs jobs whether a task's gold has passed there lately. */
export const recentGoldJob: Job<GoldConditions, boolean> = {
  name: "recent-gold",
  input: GoldConditions,
  result: z.boolean(),
  handle: (conditions, { goldPasses }) => goldPasses.isRecent(conditions),
  shouldStore: () => false,
};
