import { z } from "zod";
import type { AgentRequest, AgentResult, ReplyContext, Scaffold } from "../../../agents/agent.ts";
import { askOnce, likelyCalls } from "../../../agents/ask-once.ts";
import { withinLimits } from "../../../agents/within-limits.ts";
import { Fault } from "../../../domain/errors.ts";
import type { ModelSpec, Tuning } from "../../../domain/model.ts";
import type { AgentSpec } from "../../../domain/run.ts";
import type { Brief } from "../../../domain/task.ts";
import { fill, pinned, promptOf } from "../../../settings/protocol.ts";

const Options = z.object({ paper: z.boolean(), prompts: z.record(z.string(), z.string()) });

/** One attempt of a baseline. */
export interface Sitting {
  paper: boolean;
  spec: AgentSpec;
  context: ReplyContext;
  proposal: NonNullable<ReplyContext["proposal"]>;
  prompt(name: string, values: Record<string, string>): string;
  /** `sample` tells apart several answers to one prompt. */
  ask(name: string, values: Record<string, string>, sample?: number): Promise<AgentResult>;
}

interface Definition {
  name: string;
  /** Its names in SWR-Bench's code. */
  aliases: string[];
  prompts: string[];
  calls: number;
  /** The paper's, where they are not its usual ones. */
  tuning?: Tuning;
  options?(request: AgentRequest): AgentSpec["options"] | Promise<AgentSpec["options"]>;
}

/** What every baseline's scaffold has. Its prompts are part of the agent, so that attempts of two are never mixed. */
export function baseline({ name, aliases, prompts, calls, tuning, options }: Definition) {
  return {
    name,
    aliases,
    kind: "review",
    models: { accepts: () => true },
    typicalTokens: ({ prompt }: Brief) => likelyCalls(calls, 1.2 * prompt.length, 1000),
    async specify(request: AgentRequest) {
      const { method, model } = request;
      const texts = prompts.map((one) => [
        one,
        fill(promptOf(method, `review/${one}`), { form: promptOf(method, "review/form").trim() }),
      ]);
      return {
        version: "1",
        model: pinned(model as ModelSpec, method, { temperature: 0.2, maxOutputTokens: 8192, ...tuning }),
        options: { paper: method.paper, prompts: Object.fromEntries(texts), ...(await options?.(request)) },
      };
    },
  } satisfies Partial<Scaffold>;
}

/** Runs a baseline's work within the attempt's limits. */
export function sit(
  spec: AgentSpec,
  given: ReplyContext,
  work: (sitting: Sitting) => Promise<AgentResult>,
): Promise<AgentResult> {
  const { paper, prompts } = Options.parse(spec.options);
  const { proposal } = given;
  if (!proposal) throw new Fault("broken-task", "The task proposes no change.");
  return withinLimits(given, (signal) => {
    const context = { ...given, signal };
    const prompt: Sitting["prompt"] = (name, values) => fill(prompts[name] ?? "", values);
    const ask: Sitting["ask"] = (name, values, sample = given.sample) =>
      askOnce(spec.model as ModelSpec, prompt(name, values), { ...context, sample });
    return work({ paper, spec, context, proposal, prompt, ask });
  });
}

export function agentOf(work: (sitting: Sitting) => Promise<AgentResult>) {
  return (spec: AgentSpec) => ({ run: (_brief: Brief, context: ReplyContext) => sit(spec, context, work) });
}
