import { hashData } from "../../common/hash.ts";
import { type Fields, isFields } from "../../common/json.ts";
import type { Attempt } from "../../domain/attempt.ts";
import { modelName } from "../../domain/model.ts";
import type { Run } from "../../domain/run.ts";
import type { TimedEvent } from "../../domain/transcript.ts";
import { sumCalls, sumCosts, sumTokens, type Usage } from "../../domain/usage.ts";

/** Some readers stop at 1.7, and 1.8 adds only audio. */
const VERSION = "ATIF-v1.7";

interface Step {
  source: "user" | "agent" | "system";
  at: string;
  message: string[];
  reasoning: string[];
  calls: { tool_call_id: string; function_name: string; arguments: Fields }[];
  results: { source_call_id?: string; content: string; extra?: Fields }[];
  usage: Usage[];
}

/** An attempt in Harbor's Agent Trajectory Interchange Format. */
export function toAtif(
  run: Run,
  { task, number, work, grades: [grade] }: Attempt,
  events: TimedEvent[],
  usage: Usage[],
): Fields {
  const steps = stepsOf(events);
  const { input, output, cacheRead, cacheWrite, reasoning } = sumTokens(usage);
  const { scaffold, version = "unknown", model } = run.spec;
  const [busiest] = usage.toSorted((a, b) => b.input - a.input);
  return {
    schema_version: VERSION,
    session_id: hashData([run, task, number]).slice(0, 32),
    agent: {
      name: scaffold,
      version,
      ...(model && { model_name: model.id ? modelName(model) : (busiest?.model ?? model.provider) }),
      extra: { label: run.agent },
    },
    steps: steps.map(writeStep),
    final_metrics: {
      ...(usage.length > 0 && {
        total_prompt_tokens: input,
        total_completion_tokens: output,
        total_cached_tokens: cacheRead,
        total_cost_usd: sumCosts(usage) ?? undefined,
        extra: { cache_write_tokens: cacheWrite, reasoning_tokens: reasoning },
      }),
      total_steps: steps.length,
    },
    extra: { benchmark: run.benchmark, task, attempt: number, ending: work?.ending.how, score: grade?.score },
  };
}

/** A step of the agent's is one reply: what it thought, said and called, and what came back. */
function stepsOf(events: TimedEvent[]): Step[] {
  const steps: Step[] = [];
  const open = (source: Step["source"], at: string) => {
    steps.push({ source, at, message: [], reasoning: [], calls: [], results: [], usage: [] });
    return steps.at(-1) as Step;
  };
  const isStructured = events.some(({ type }) => type === "message" || type === "tool-call");
  const calls: { usage: Usage; after: number }[] = [];
  let current: Step | undefined;
  const replying = (at: string) => (current = current?.results.length === 0 ? current : open("agent", at));

  for (const event of events) {
    const { at } = event;
    if (event.type === "usage") {
      if (event.fate !== "lost")
        calls.push({
          usage: event.usage,
          after: current?.results.length === 0 ? steps.indexOf(current) : steps.length,
        });
    } else if (event.type === "tool-call") {
      const input = isFields(event.input) ? event.input : { input: event.input };
      replying(at).calls.push({ tool_call_id: event.id, function_name: event.name, arguments: input });
    } else if (event.type === "tool-result") {
      const asked = steps.findLast((step) => step.calls.some(({ tool_call_id }) => tool_call_id === event.id));
      const result = {
        ...(asked && { source_call_id: event.id }),
        content: event.text,
        ...(event.failed && { extra: { failed: true } }),
      };
      (asked ?? current ?? replying(at)).results.push(result);
    } else if (event.type === "prompt") {
      open("user", at).message.push(event.text);
      current = undefined;
    } else if (event.type === "reasoning") replying(at).reasoning.push(event.text);
    else if (event.type === "message") {
      // Without tools between them, only another call tells two replies apart.
      const isNext = current?.message.length && calls.length > steps.filter(({ source }) => source === "agent").length;
      if (isNext) current = undefined;
      replying(at).message.push(`${event.text}\n`);
    } else if (event.type === "stdout" && !isStructured) replying(at).message.push(event.text);
    else {
      const last = steps.at(-1);
      (last?.source === "system" ? last : open("system", at)).message.push(
        event.type.startsWith("std") ? event.text : `${event.text}\n`,
      );
    }
  }

  // A program tells of a reply a little before or after the gateway has counted it. Where each reply has one call, order tells.
  if (calls.length > 0 && !steps.some(({ source }) => source === "agent")) open("agent", events.at(-1)?.at ?? "");
  const replies = steps.filter(({ source }) => source === "agent");
  for (const [index, { usage, after }] of calls.entries()) {
    const step =
      calls.length === replies.length ? replies[index] : steps.slice(after).find(({ source }) => source === "agent");
    (step ?? replies.at(-1))?.usage.push(usage);
  }
  return steps;
}

function writeStep({ source, at, message, reasoning, calls, results, usage }: Step, index: number): Fields {
  const { input, output, cacheRead, cacheWrite } = sumTokens(usage);
  const metrics = {
    prompt_tokens: input,
    completion_tokens: output,
    cached_tokens: cacheRead,
    cost_usd: sumCosts(usage) ?? undefined,
  };
  return {
    step_id: index + 1,
    ...(at && { timestamp: at }),
    source,
    message: message.join("").replace(/\n$/, ""),
    ...(reasoning.length > 0 && { reasoning_content: reasoning.join("\n") }),
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(results.length > 0 && { observation: { results } }),
    ...(usage.length > 0 && {
      model_name: usage.at(-1)?.model,
      llm_call_count: Math.max(1, sumCalls(usage)),
      metrics: { ...metrics, extra: { cache_write_tokens: cacheWrite } },
    }),
  };
}
