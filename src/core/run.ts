import { z } from "zod";

/** `sandbox`: no network and no sight of the host. `process`: only a scrubbed environment. */
export const Isolation = z.enum(["sandbox", "process"]);
export type Isolation = z.infer<typeof Isolation>;

export const Limits = z.object({ seconds: z.number(), memoryMb: z.number(), outputMb: z.number() });
export type Limits = z.infer<typeof Limits>;

/** All that makes one agent differ from another. */
export const AgentSpec = z.object({ scaffold: z.string(), options: z.record(z.string(), z.json()) });
export type AgentSpec = z.infer<typeof AgentSpec>;

/** One agent on one benchmark. */
export const Run = z.object({
  benchmark: z.string(),
  /** As the user gave it. */
  agent: z.string(),
  spec: AgentSpec,
  /** Where the agent worked. `unknown` for submissions that were made elsewhere. */
  isolation: z.enum([...Isolation.options, "unknown"]),
  gradingIsolation: Isolation,
  limits: Limits,
});
export type Run = z.infer<typeof Run>;
