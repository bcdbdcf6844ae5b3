import { z } from "zod";
import { ModelSpec } from "./model.ts";

/** Searching with an embedding model: by it alone, or fused with the search for terms. */
export const Retrieval = z.object({ model: ModelSpec, mode: z.enum(["dense", "fused"]) });
export type Retrieval = z.infer<typeof Retrieval>;
