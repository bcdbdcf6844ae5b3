import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import type { AgentSpec } from "../../domain/run.ts";

/**
 * Why the agent cannot work in a task's image, if it cannot. Agent programs and the gateway's bridge are this machine's
 * own files, and the images are for Linux on x86-64. `loop` calls its model from outside.
 */
export function obstacleInImages({ parts }: Context, agent: string, spec: AgentSpec): UserError | undefined {
  if (process.platform === "linux" && process.arch === "x64") return undefined;
  const isProgram = parts.programs.some(({ name }) => name === spec.scaffold);
  const needsBridge = (spec.scaffold === "cmd" && spec.model) || spec.hosts?.length;
  if (!isProgram && !needsBridge) return undefined;
  return new UserError(
    "agent-not-for-image",
    `"${agent}" cannot work in these tasks' images, which run no program of this machine (${process.platform} on ${process.arch}).`,
    "Set `official.images: false` to have environments built, or use `loop` without --allow-host, or a Linux machine on x86-64.",
  );
}
