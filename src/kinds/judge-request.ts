import type { ModelSpec } from "../domain/model.ts";
import type { Protocol } from "../settings/protocol.ts";

/** What the user asked of a judge. */
export interface JudgeRequest {
  /** The model, with the name that the user gave it. */
  model: { name: string; spec: ModelSpec } | undefined;
  measures: string[];
  method: Protocol;
}
