import type { Ending, TranscriptEvent } from "../core/attempt.ts";
import type { AgentSpec, Limits } from "../core/run.ts";
import type { Brief } from "../core/task.ts";
import type { Workspace } from "../execution/workspace.ts";

export interface AgentContext {
  workspace: Workspace;
  limits: Limits;
  emit(event: TranscriptEvent): void;
}

export interface AgentResult {
  ending: Ending;
  reply: string;
  /** Values that the agent was given, and that are struck from its submission. */
  secrets?: string[];
  /** Reasons to doubt the attempt. */
  warnings?: string[];
}

/** Whatever is measured. It never sees a task's key, its id or its commits. */
export interface Agent {
  /** A failure of the agent is an ending. Only a failure of ours, or a user's mistake, is thrown. */
  run(brief: Brief, context: AgentContext): Promise<AgentResult>;
}

export interface AgentOptions {
  /** Files and folders of the host that the agent may read. */
  mounts: string[];
  /** Names of our variables that it gets. */
  env: string[];
}

/** A way to start agents. `--agent NAME:ARGUMENT` picks one by its name. */
export interface Scaffold {
  name: string;
  /** All that shapes the agent's work, as data. Attempts are kept under it. */
  specify(argument: string, options: AgentOptions): Promise<AgentSpec["options"]>;
  create(options: AgentSpec["options"]): Agent;
}
