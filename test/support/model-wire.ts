/**
 * A scripted reply in each provider's form: `whole` for a plain request, and `events` for a stream.
 * A reply is `{ text, tool: { name, input }, isCutOff }`, and `tokens` counts as repotrial does.
 */
export const WIRES = { chat, responses, anthropic, google };

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

function chat({ text, tool, isCutOff }, tokens, { id, model, body }) {
  const usage = tokens && {
    prompt_tokens: tokens.input,
    completion_tokens: tokens.output,
    total_tokens: tokens.input + tokens.output,
    prompt_tokens_details: { cached_tokens: tokens.cacheRead },
    completion_tokens_details: { reasoning_tokens: tokens.reasoning },
  };
  const input = typeof tool?.input === "string" ? tool.input : JSON.stringify(tool?.input);
  const calls = tool && [
    { index: 0, id: `call_${id}`, type: "function", function: { name: tool.name, arguments: input } },
  ];
  const wholeReason = tool ? "tool_calls" : "stop";
  const finish_reason = isCutOff ? "length" : wholeReason;
  const head = { id: `chatcmpl-${id}`, created: 1, model };
  const chunk = (delta, end = null) => ({
    ...head,
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, finish_reason: end }],
  });
  const message = { role: "assistant", content: text ?? null, tool_calls: calls };
  return {
    whole: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
    events: [
      ...halves(text ?? "").map((content) => chunk({ role: "assistant", content })),
      ...(calls ? [chunk({ tool_calls: calls })] : []),
      chunk({}, finish_reason),
      ...(body.stream_options?.include_usage && usage ? [{ ...chunk({}), choices: [], usage }] : []),
      "[DONE]",
    ],
  };
}

function responses({ text, tool }, tokens, { id, model }) {
  const said = {
    type: "message",
    id: `msg_${id}`,
    role: "assistant",
    status: "completed",
    content: [{ type: "output_text", text, annotations: [] }],
  };
  const call = tool && {
    id: `fc_${id}`,
    call_id: `call_${id}`,
    name: tool.name,
    namespace: tool.namespace,
    status: "completed",
  };
  const isFreeform = typeof tool?.input === "string";
  const form = isFreeform
    ? { type: "custom_tool_call", input: tool.input }
    : { type: "function_call", arguments: JSON.stringify(tool?.input) };
  const output = [...(text ? [said] : []), ...(call ? [{ ...call, ...form }] : [])];
  const usage = tokens && {
    input_tokens: tokens.input,
    input_tokens_details: { cached_tokens: tokens.cacheRead },
    output_tokens: tokens.output,
    output_tokens_details: { reasoning_tokens: tokens.reasoning },
    total_tokens: tokens.input + tokens.output,
  };
  const whole = { id: `resp_${id}`, object: "response", created_at: 1, model, status: "completed", output, usage };
  const events = [
    { type: "response.created", response: { ...whole, status: "in_progress", output: [], usage: null } },
    ...output.flatMap((item, output_index) => [
      { type: "response.output_item.added", output_index, item: item === said ? { ...item, content: [] } : item },
      ...(item === said
        ? [{ type: "response.output_text.delta", output_index, content_index: 0, item_id: item.id, delta: text }]
        : []),
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: "response.completed", response: whole },
  ];
  return { whole, events };
}

function anthropic({ text, tool, isCutOff }, tokens, { id, model }) {
  const content = [
    ...(text ? [{ type: "text", text }] : []),
    ...(tool ? [{ type: "tool_use", id: `toolu_${id}`, ...tool }] : []),
  ];
  const usage = {
    input_tokens: tokens.input - tokens.cacheRead - tokens.cacheWrite,
    cache_read_input_tokens: tokens.cacheRead,
    cache_creation_input_tokens: tokens.cacheWrite,
    output_tokens: tokens.output,
  };
  const wholeReason = tool ? "tool_use" : "end_turn";
  const stop = { stop_reason: isCutOff ? "max_tokens" : wholeReason, stop_sequence: null };
  const whole = { id: `msg_${id}`, type: "message", role: "assistant", model, content, ...stop, usage };
  const events = [
    {
      type: "message_start",
      message: { ...whole, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    ...content.flatMap((block, index) => [
      {
        type: "content_block_start",
        index,
        content_block: block.text ? { type: "text", text: "" } : { ...block, input: {} },
      },
      {
        type: "content_block_delta",
        index,
        delta: block.text
          ? { type: "text_delta", text }
          : { type: "input_json_delta", partial_json: JSON.stringify(block.input) },
      },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: stop, usage: { output_tokens: tokens.output } },
    { type: "message_stop" },
  ];
  return { whole, events };
}

function google({ text, tool }, tokens, { id, model }) {
  const parts = [
    ...(text ? [{ text }] : []),
    ...(tool ? [{ functionCall: { name: tool.name, args: tool.input } }] : []),
  ];
  const usageMetadata = {
    promptTokenCount: tokens.input,
    cachedContentTokenCount: tokens.cacheRead,
    candidatesTokenCount: tokens.output - tokens.reasoning,
    thoughtsTokenCount: tokens.reasoning,
    totalTokenCount: tokens.input + tokens.output,
  };
  const reply = (some, end = {}) => ({
    candidates: [{ index: 0, content: { role: "model", parts: some }, ...end }],
    modelVersion: model,
    responseId: id,
  });
  const last = (some) => ({ ...reply(some, { finishReason: "STOP" }), usageMetadata });
  const [start, rest] = halves(text ?? "");
  const first = { ...reply([{ text: start }]), usageMetadata: { promptTokenCount: tokens.input } };
  return { whole: last(parts), events: [first, last(parts.map((part) => (part.text ? { text: rest } : part)))] };
}
