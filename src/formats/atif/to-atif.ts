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
  const [mostUsed] = usage.toSorted((a, b) => b.input - a.input);
  return {
    schema_version: VERSION,
    session_id: hashData([run, task, number]).slice(0, 32),
    agent: {
      name: scaffold,
      version,
      ...(model && { model_name: model.id ? modelName(model) : (mostUsed?.model ?? model.provider) }),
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

/** A call to the model, with the index of the first step that it can belong to. */
interface ModelCall {
  usage: Usage;
  firstStep: number;
}

const isReply = ({ source }: Step) => source === "agent";

/** A step of the agent's is one reply: what it thought, said and called, and what came back. */
function stepsOf(events: TimedEvent[]): Step[] {
  const steps: Step[] = [];
  const modelCalls: ModelCall[] = [];
  const isStructured = events.some(({ type }) => type === "message" || type === "tool-call");
  let reply: Step | undefined;

  function addStep(source: Step["source"], at: string): Step {
    const step: Step = { source, at, message: [], reasoning: [], calls: [], results: [], usage: [] };
    steps.push(step);
    return step;
  }

  /** A reply ends when a tool's result arrives. */
  function openReply(at: string): Step {
    if (!reply || reply.results.length > 0) reply = addStep("agent", at);
    return reply;
  }

  for (const event of events) {
    const { at } = event;
    if (event.type === "usage") {
      const firstStep = reply?.results.length === 0 ? steps.indexOf(reply) : steps.length;
      if (event.fate !== "lost") modelCalls.push({ usage: event.usage, firstStep });
    } else if (event.type === "tool-call") {
      const input = isFields(event.input) ? event.input : { input: event.input };
      openReply(at).calls.push({ tool_call_id: event.id, function_name: event.name, arguments: input });
    } else if (event.type === "tool-result") {
      const caller = steps.findLast((step) => step.calls.some(({ tool_call_id }) => tool_call_id === event.id));
      const step = caller ?? reply ?? openReply(at);
      step.results.push({
        ...(caller && { source_call_id: event.id }),
        content: event.text,
        ...(event.failed && { extra: { failed: true } }),
      });
    } else if (event.type === "prompt") {
      addStep("user", at).message.push(event.text);
      reply = undefined;
    } else if (event.type === "reasoning") {
      openReply(at).reasoning.push(event.text);
    } else if (event.type === "message") {
      // Without tools between them, only another call to the model tells two replies apart.
      if (reply?.message.length && modelCalls.length > steps.filter(isReply).length) reply = undefined;
      openReply(at).message.push(`${event.text}\n`);
    } else if (event.type === "stdout" && !isStructured) {
      openReply(at).message.push(event.text);
    } else {
      const last = steps.at(-1);
      const step = last?.source === "system" ? last : addStep("system", at);
      step.message.push(event.type.startsWith("std") ? event.text : `${event.text}\n`);
    }
  }

  if (modelCalls.length > 0 && !steps.some(isReply)) addStep("agent", events.at(-1)?.at ?? "");
  assignUsage(steps, modelCalls);
  return steps;
}

/** A program reports a reply a little before or after the gateway counts it. So where each reply has one call, they are paired in order. */
function assignUsage(steps: Step[], modelCalls: ModelCall[]): void {
  const replies = steps.filter(isReply);
  for (const [index, { usage, firstStep }] of modelCalls.entries()) {
    const step = modelCalls.length === replies.length ? replies[index] : steps.slice(firstStep).find(isReply);
    (step ?? replies.at(-1))?.usage.push(usage);
  }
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
