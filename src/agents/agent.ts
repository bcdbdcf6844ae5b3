import type { Ending } from "../core/attempt.ts";
import type { ModelSpec } from "../core/model.ts";
import type { AgentSpec, Limits } from "../core/run.ts";
import type { Brief, Instructions } from "../core/task.ts";
import type { Emit } from "../core/transcript.ts";
import type { Tokens } from "../core/usage.ts";
import type { Workspace } from "../execution/workspace.ts";
import type { Models, ModelUse } from "../models/models.ts";

/** Pass it to `models.open` to call a model within the attempt's limits. */
export interface AgentContext extends ModelUse {
  workspace: Workspace;
  limits: Limits;
  instructions: Instructions;
  models: Models;
  /** Adds to the transcript, which is saved as it grows. */
  emit: Emit;
}

export interface AgentResult {
  ending: Ending;
  reply: string;
  /** Reasons to doubt the attempt. */
  warnings?: string[];
  /** The paths of files that the scaffold keeps for itself, and that are no edits. */
  litter?: RegExp | undefined;
}

/** Whatever is measured. It never sees a task's key, its id or its commits. */
export interface Agent {
  /** A failure of the agent is an ending. Only a failure of ours, or a user's mistake, is thrown. */
  run(brief: Brief, context: AgentContext): Promise<AgentResult>;
}

/** What the user asked for. */
export interface AgentRequest {
  /** What follows `NAME:`, for a scaffold that does not take a model there. */
  argument: string;
  model: ModelSpec | undefined;
  args: string[];
  program: string | undefined;
  login: boolean | undefined;
  /** Files and folders of the host that the agent may read. */
  mounts: string[];
  /** Names of our variables that it gets. */
  env: string[];
}

export interface ModelNeeds {
  /** Whose models it runs unless told otherwise. Without one, it must be given a model. */
  vendor?: string | undefined;
  accepts(model: ModelSpec): boolean;
}

/** A way to start agents. `--agent NAME:ARGUMENT` picks one by its name. */
export interface Scaffold {
  name: string;
  /** Present if its argument is a model. */
  models?: ModelNeeds;
  /** Which of a named agent's settings it has a use for, beside its model, files and hosts. */
  takes?: ("args" | "program" | "login")[];
  /** It runs no command, and so needs no sandbox. */
  runsNothing?: boolean;
  /** Calls to a model in one attempt, unless the user sets a limit. */
  steps?: number;
  /** What a dry run assumes of an attempt while none has been made. */
  typicalTokens?(brief: Brief): Tokens & { calls: number };
  /** All that shapes the agent's work, as data. Attempts are kept under it. */
  specify(request: AgentRequest): Promise<Pick<AgentSpec, "options" | "version">>;
  /** Throws if no attempt could start, as for want of a key. The default is to look for the model's key. */
  check?(spec: AgentSpec): Promise<void>;
  create(spec: AgentSpec): Agent;
}
