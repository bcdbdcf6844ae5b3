import type { Blobs } from "../domain/blobs.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Testbed } from "../execution/workspace/testbed.ts";
import type { Model } from "../models/model.ts";
import type { CodeIndexes } from "../repository/code/index/code-indexes.ts";
import type { Repository } from "../repository/repository.ts";

/** What a kind works with. None of it reaches the store. */
export interface Tools {
  repository: Repository;
  blobs: Blobs;
  testbed: Testbed;
  indexes: CodeIndexes;
  /** Opens a model whose calls count against the command's budget. Each `sample` gets replies of its own. */
  model(spec: ModelSpec, sample?: number): Promise<Model>;
}
