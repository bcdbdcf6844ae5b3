import { z } from "zod";
import type { AgentRequest, AgentResult, ReplyContext, Scaffold } from "../../../agents/agent.ts";
import { askOnce, likelyCalls } from "../../../agents/ask-once.ts";
import { withinLimits } from "../../../agents/within-limits.ts";
import { Fault } from "../../../domain/errors.ts";
import type { ModelSpec, Tuning } from "../../../domain/model.ts";
import type { AgentSpec } from "../../../domain/run.ts";
import type { Brief } from "../../../domain/task.ts";
import { fill, promptOf } from "../../../settings/prompts.ts";
import { withPaperTuning } from "../../../settings/protocol.ts";

const Options = z.object({ paper: z.boolean(), prompts: z.record(z.string(), z.string()) });

/** One attempt of a baseline. */
export interface BaselineAttempt {
  paper: boolean;
  spec: AgentSpec;
  context: ReplyContext;
  proposal: NonNullable<ReplyContext["proposal"]>;
  prompt(name: string, values: Record<string, string>): string;
  /** `sample` tells apart several answers to one prompt. */
  ask(name: string, values: Record<string, string>, sample?: number): Promise<AgentResult>;
}

interface BaselineDefinition {
  name: string;
  /** Its names in SWR-Bench's code. */
  aliases: string[];
  prompts: string[];
  calls: number;
  /** The paper's model settings, where they differ from those of its other baselines. */
  tuning?: Tuning;
  options?(request: AgentRequest): AgentSpec["options"] | Promise<AgentSpec["options"]>;
}

/** The fields that all baselines' scaffolds share. The prompts go into the spec, so an edited prompt makes another agent. */
export function baseline({ name, aliases, prompts, calls, tuning, options }: BaselineDefinition) {
  return {
    name,
    aliases,
    kind: "review",
    models: { accepts: () => true },
    typicalTokens: ({ prompt }: Brief) => likelyCalls(calls, 1.2 * prompt.length, 1000),
    async specify(request: AgentRequest) {
      const { method, model } = request;
      const texts = prompts.map((promptName) => [
        promptName,
        fill(promptOf(method, `review/${promptName}`), { form: promptOf(method, "review/form").trim() }),
      ]);
      return {
        version: "1",
        model: withPaperTuning(model as ModelSpec, method, { temperature: 0.2, maxOutputTokens: 8192, ...tuning }),
        options: { paper: method.paper, prompts: Object.fromEntries(texts), ...(await options?.(request)) },
      };
    },
  } satisfies Partial<Scaffold>;
}

/** Runs a baseline's work within the attempt's limits. */
export function runBaseline(
  spec: AgentSpec,
  outerContext: ReplyContext,
  work: (attempt: BaselineAttempt) => Promise<AgentResult>,
): Promise<AgentResult> {
  const { paper, prompts } = Options.parse(spec.options);
  const { proposal } = outerContext;
  if (!proposal) throw new Fault("broken-task", "The task proposes no change.");
  return withinLimits(outerContext, (signal) => {
    const context = { ...outerContext, signal };
    const prompt: BaselineAttempt["prompt"] = (name, values) => fill(prompts[name] ?? "", values);
    const ask: BaselineAttempt["ask"] = (name, values, sample = outerContext.sample) =>
      askOnce(spec.model as ModelSpec, prompt(name, values), { ...context, sample });
    return work({ paper, spec, context, proposal, prompt, ask });
  });
}

export function agentOf(work: (attempt: BaselineAttempt) => Promise<AgentResult>) {
  return (spec: AgentSpec) => ({ run: (_brief: Brief, context: ReplyContext) => runBaseline(spec, context, work) });
}
