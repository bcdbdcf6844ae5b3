import { z } from "zod";
import { Hash } from "../../common/hash.ts";
import { FixKey } from "../../kinds/fix/key.ts";
import { RULES } from "./logs/rules.ts";

/** The name of the grader of imported tasks. */
export const OFFICIAL = "swe-bench";

export const OfficialKey = z.object({
  ...FixKey.shape,
  family: z.enum(["swe-bench", "live", "rebench", "smith"]),
  rule: z.enum(RULES),
  parser: z.string(),
  /** The script that runs its tests in its image. Null if the row does not tell how. */
  script: Hash.nullable(),
  image: z.string().nullable(),
  /** Where the image has the checkout. */
  workdir: z.string(),
  /** The patch that turns the image's checkout into the task's, where many tasks share one image. */
  imagePatch: Hash.optional(),
  /** Files of listed tests that the test patch leaves alone. They are put back like its own. */
  guarded: z.array(z.string()).optional(),
  /** The row as it was imported, in JSON. */
  row: Hash,
  /** Set once the task is ready to run on a machine. */
  ready: z
    .object({
      seconds: z.number(),
      /** The listed tests that do not plainly pass with the real fix either. Null where that was not tried. */
      excused: z.array(z.string()).nullable(),
      /** Set where the task's `basePatch` also hides its failing tests. `basePatch` is then the one that it came with. */
      withTests: z.object({ basePatch: Hash.optional() }).optional(),
    })
    .optional(),
});
export type OfficialKey = z.infer<typeof OfficialKey>;

/** All that it takes to grade a log. */
export const Rules = OfficialKey.pick({ rule: true, parser: true, failToPass: true, passToPass: true });
export type Rules = z.infer<typeof Rules>;
