/**
 * Why a model stopped writing. `complete` includes a reply whose tool call is malformed, since the model can try again.
 * `failed` is the provider's failure.
 */
export type StopKind = "complete" | "cut-off" | "refused" | "failed";

/** Words for a tool call that the model wrote wrongly. */
export const MALFORMED_CALL = [
  "malformed_function_call",
  "unexpected_tool_call",
  "too_many_tool_calls",
  "malformed_tool_use",
  "tool_use_failed",
];

/** The words of all protocols are in one list, because proxies pass on those of the provider behind them. */
const REASONS: Record<Exclude<StopKind, "failed">, string[]> = {
  complete: [
    "stop",
    "stop_sequence",
    "end",
    "end_turn",
    "eos",
    "eos_token",
    "complete",
    "completed",
    "finish",
    "finished",
    "normal",
    "tool_call",
    "tool_calls",
    "tool_use",
    "function_call",
    "pause_turn",
    "compaction",
    "continuation",
    ...MALFORMED_CALL,
  ],
  "cut-off": [
    "length",
    "max_length",
    "model_length",
    "max_tokens",
    "max_output_tokens",
    "model_context_window_exceeded",
    "repetition",
  ],
  refused: [
    "refusal",
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "sensitive",
    "safety",
    "image_safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "language",
    "cyber_policy",
    "bio_policy",
    "misalignment_policy_violation",
    "content_policy_violation",
    "data_inspection_failed",
  ],
};

/** A reason that is not known to be the model's is the provider's failure, so that no new word can become a score. */
export function stopKindOf(reason: string): StopKind {
  const kinds = Object.keys(REASONS) as (keyof typeof REASONS)[];
  return kinds.find((kind) => REASONS[kind].includes(reason.toLowerCase())) ?? "failed";
}
