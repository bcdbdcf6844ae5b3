import { z } from "zod";
import { hashData } from "../common/hash.ts";
import { ModelSpec } from "./model.ts";

/** `sandbox`: no network and no sight of the host. `process`: only a scrubbed environment. */
export const Isolation = z.enum(["sandbox", "process"]);
export type Isolation = z.infer<typeof Isolation>;

export const Limits = z.object({ seconds: z.number(), memoryMb: z.number(), outputMb: z.number() });
export type Limits = z.infer<typeof Limits>;

/** What one attempt may use of a model. A step is one call. */
export const Allowance = z.object({ steps: z.number().optional(), dollars: z.number().optional() });
export type Allowance = z.infer<typeof Allowance>;

/** Files that are laid over the base tree, by path, in Base64. Null takes a file away. */
export const OverlayFiles = z.record(z.string(), z.object({ content: z.string(), executable: z.boolean() }).nullable());
export type OverlayFiles = z.infer<typeof OverlayFiles>;

/** An MCP server that an agent program starts in its sandbox, and talks to over standard input and output. */
export const McpServer = z.object({ command: z.string(), args: z.array(z.string()) });
export type McpServer = z.infer<typeof McpServer>;

const SingleAgent = z.object({
  scaffold: z.string(),
  options: z.record(z.string(), z.json()),
  /** The scaffold's version, if it has one. */
  version: z.string().optional(),
  model: ModelSpec.optional(),
  allowance: Allowance.optional(),
  files: OverlayFiles.optional(),
  mcpServers: z.record(z.string(), McpServer).optional(),
  /** The hosts that it may reach besides its model. */
  hosts: z.array(z.string()).optional(),
});

/** All that makes one agent differ from another. */
export const AgentSpec = SingleAgent.extend({
  /** It starts from `count` attempts of other agents, taken in turn. */
  drafts: z.object({ count: z.number().int().positive(), from: z.array(SingleAgent).min(1) }).optional(),
});
export type AgentSpec = z.infer<typeof AgentSpec>;

/** The agent, and those that it takes drafts from. */
export function withDrafters(spec: AgentSpec): AgentSpec[] {
  return [spec, ...(spec.drafts?.from ?? [])];
}

/** All that makes one way of judging differ from another, for a kind that has several. */
export const Judge = z.object({
  /** The name that is shown beside its scores. */
  name: z.string(),
  grader: z.string(),
  model: ModelSpec.optional(),
  options: z.record(z.string(), z.json()),
  /** Extra questions for the judge. They change no score, so they are not part of the run's id. */
  extras: z.record(z.string(), z.json()).optional(),
});
export type Judge = z.infer<typeof Judge>;

export const CONTROLS = ["gold", "none"] as const;

export function isControl(scaffold: string): scaffold is (typeof CONTROLS)[number] {
  return scaffold === "gold" || scaffold === "none";
}

/** One agent on one benchmark, under one judge. */
export const Run = z.object({
  benchmark: z.string(),
  /** The agent's name, as the user typed it. */
  agent: z.string(),
  spec: AgentSpec,
  /** Where the agent worked. `unknown` for submissions that were made elsewhere. */
  isolation: z.enum([...Isolation.options, "unknown"]),
  /** `image`: in each task's own container image. */
  gradingIsolation: z.enum([...Isolation.options, "image", "unknown"]),
  limits: Limits,
  judge: Judge.optional(),
});
export type Run = z.infer<typeof Run>;

const withoutExtras = (judge: Judge | undefined) => judge && { ...judge, extras: undefined };

/** Scores compare only where this is the same. A name can stand for another model or other settings than it did. */
export function judgeId(judge: Judge | undefined): string | null {
  return judge ? hashData(withoutExtras(judge)) : null;
}

export function runId(run: Run): string {
  return hashData({ ...run, judge: withoutExtras(run.judge) });
}

/** The same for runs that differ only in their judge. */
export function workId(run: Run): string {
  return hashData({ ...run, judge: undefined });
}
