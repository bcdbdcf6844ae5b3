import type { z } from "zod";
import type { Blobs } from "../core/blobs.ts";
import type { Method } from "../core/method.ts";
import type { Proved } from "../kinds/kind.ts";
import type { Pinned } from "./download.ts";

/** A public set's file of tasks, one a row. */
export interface Importer<Row extends { instance_id: string; repo: string } = { instance_id: string; repo: string }> {
  name: string;
  kind: string;
  /** The copy that its name stands for. */
  official: Pinned;
  /** Fields that only its rows have. */
  marks: string[];
  row: z.ZodType<Row>;
  /** `text` is the row as the file has it. */
  task(row: Row, text: string, blobs: Blobs, method: Method): Promise<Proved<unknown>>;
}
