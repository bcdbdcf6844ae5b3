import { z } from "zod";
import type { Blobs } from "../../domain/blobs.ts";
import { Environment } from "../../domain/environment.ts";
import { fixWordsOf } from "../../kinds/fix/fix-words.ts";
import { Expected } from "../../kinds/fix/judge-tests.ts";
import { ProvedKey } from "../../kinds/fix/key.ts";

/** Where an exported task's image keeps things. */
export const IN_IMAGE = { checkout: "/testbed", node: "/opt/node/bin/node", own: "/opt/repotrial" };

/** The helper's place in a copy of our package, from where it finds the assets. */
export const HELPER = "dist/bundle/helper.mjs";

/** The tag of the commit that an image's checkout starts at. */
export const START = "start";

/** What the helper needs to make an image's checkout and environment. It holds nothing of the key. */
export const ImageSetup = z.object({
  environment: Environment.nullable(),
  /** The tree in the pack whose manifests the environment was made from. */
  manifests: z.string(),
  tree: z.string(),
  before: z.string().optional(),
  lock: z.string().optional(),
});
export type ImageSetup = z.infer<typeof ImageSetup>;

/** What the helper needs to run a mined task's tests. */
export const ImageTests = ProvedKey.pick({
  plan: true,
  files: true,
  testFiles: true,
  planted: true,
  firstFiles: true,
}).extend(Expected.shape);
export type ImageTests = z.infer<typeof ImageTests>;

export async function imageTestsOf({ base, key }: { base: string; key: ProvedKey }, blobs: Blobs): Promise<ImageTests> {
  return ImageTests.parse({ ...key, fixWords: await fixWordsOf({ base, key }, key.failToPass, { blobs }) });
}

/** A test's id as one line of a console log can carry it. */
export function onOneLine(id: string): string {
  return id.replace(/[\s\p{Cc}]+/gu, " ").trim();
}
