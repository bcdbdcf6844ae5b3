import { z } from "zod";
import { listSome } from "../common/words.ts";

/** Something about an attempt that a reader should look at. It changes no score. */
export const Mark = z.object({ name: z.string(), evidence: z.string() });
export type Mark = z.infer<typeof Mark>;

/** No mark where nothing was found. */
export function marked(name: string, found: string[]): Mark[] {
  return found.length > 0 ? [{ name, evidence: listSome([...new Set(found)]) }] : [];
}
