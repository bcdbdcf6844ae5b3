import type { Ending } from "../domain/attempt.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Proposal } from "../domain/proposal.ts";
import type { AgentSpec, Limits, McpServer } from "../domain/run.ts";
import type { Skill } from "../domain/skills.ts";
import type { Brief, Instructions } from "../domain/task.ts";
import type { Emit } from "../domain/transcript.ts";
import type { Calls } from "../domain/usage.ts";
import type { Workspace } from "../execution/workspace/workspace.ts";
import type { Model } from "../models/model.ts";
import type { Models, ModelUse } from "../models/models.ts";
import type { CodeIndex } from "../repository/code/index/code-index.ts";
import type { Chunking } from "../repository/code/search/chunks.ts";
import type { Tree } from "../repository/trees/tree.ts";
import type { Protocol } from "../settings/protocol.ts";

/** Pass it to `models.open` to call a model within the attempt's limits. */
export interface ReplyContext extends ModelUse {
  limits: Limits;
  instructions: Instructions;
  models: Models;
  /** Adds to the transcript, which is saved as it grows. */
  emit: Emit;
  /** The change under review, if the task has one. `read` returns a file as the change leaves it, and needs files. */
  proposal: (Proposal & { read(path: string): Promise<string> }) | undefined;
  /** The index of the task's own files as they were at the start, for a scaffold that needs files or a workspace. */
  code(): Promise<CodeIndex>;
  /** The task's own files as they were at the start. */
  files(): Promise<Tree>;
  /** The part of the task's key that the scaffold `reveals`. It is empty for other scaffolds. */
  revealed: string;
  /** A model to search with. Its calls count against the command's budget, and not against the attempt. */
  embedder(spec: ModelSpec): Promise<Pick<Model, "embed">>;
  /** The replies of the agents that wrote drafts for this one to merge. */
  drafts: string[];
}

export interface AgentContext extends ReplyContext {
  workspace: Workspace;
}

export interface AgentResult {
  ending: Ending;
  reply: string;
  /** Why the agent seems not to have started. Unless it left edits, the attempt is then an error. */
  startFailure?: string | undefined;
  /** Reasons to doubt the attempt. */
  warnings?: string[];
  /** Matches the paths of the scaffold's own files, which are left out of the submission. */
  litter?: RegExp | undefined;
  /** The files that it retrieved for its prompt, the best first. */
  shown?: string[];
}

/** The tool under test. It never sees a task's id or commits, and sees the key only if its scaffold says so. */
export interface Agent<Context = AgentContext> {
  /** A failure of the agent is an ending. Only a failure of ours, or a user's mistake, is thrown. */
  run(brief: Brief, context: Context): Promise<AgentResult>;
}

/** What an agent gets from this machine. */
export interface AgentParts {
  /** Names of variables. */
  env: string[];
  /** The programs and scripts that its shell line starts, other than the system's. */
  scripts: string[];
  mounts: string[];
  /** The agent program, and the packages that it or the scripts can load. */
  installed: string[];
}

/** What a container must be given, for an agent to run in it. */
export interface HostNeeds {
  /** Files and folders, to be copied to the same paths. */
  files: string[];
  /** The folders of those that are found by the path. */
  path: string[];
  /** Names of variables. */
  env: string[];
  /** An agent program. It is installed if it has a version here. */
  program?: { name: string; version: string | undefined; usesLogin: boolean };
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
  /** The skills among its files. */
  skills: Skill[];
  mcpServers: McpServer[];
  method: Protocol;
  /** A hash of the content of an agent's parts, to keep as `content` among its options. */
  identify(parts: AgentParts): Promise<string>;
  /** Whether the attempts are to run in a container, which installs agent programs for itself. */
  usesContainer(): Promise<boolean>;
}

export interface ModelNeeds {
  /** The provider whose models the agent uses by default. Without one, the user must name a model. */
  vendor?: string | undefined;
  accepts(model: ModelSpec): boolean;
}

interface ScaffoldBase {
  name: string;
  /** Other names that it answers to. */
  aliases?: string[];
  /** The only kind of task that it can do. */
  kind?: string | undefined;
  /** For a scaffold that merges drafts: how many it asks for by default, and which scaffold writes them. */
  drafts?: { count: number; scaffold: string };
  /** Present if its argument is a model. */
  models?: ModelNeeds;
  /** Which of a named agent's settings it has a use for, beside its model, files and hosts. */
  takes?: ("args" | "program" | "login" | "mcpServers")[];
  /** Where it looks for skills, from the repository's root. Without this it takes none. */
  skillFolder?: string | undefined;
  /** Calls to a model in one attempt, unless the user sets a limit. */
  steps?: number;
  /** For a scaffold that searches: how it cuts files. With an embedding model, they are embedded before its time starts. */
  chunking?(spec: AgentSpec): Chunking;
  /** For an oracle: the blob of the key that it is shown. */
  reveals?(key: unknown): string;
  /** Makes one run for each variant, with its options added. An empty label leaves the agent's name as it is. */
  variants?(method: Protocol): { label: string; options: AgentSpec["options"] }[];
  /** The usage that a dry run assumes for one attempt, until an attempt has been made. */
  typicalTokens?(brief: Brief): Calls;
  /** Returns all that affects the agent's work, as data. It is part of the key under which attempts are stored. */
  specify(request: AgentRequest): Promise<Pick<AgentSpec, "options" | "version" | "model" | "allowance">>;
  /** Throws if no attempt could start. The default checks that the model has an API key. */
  check?(spec: AgentSpec): Promise<void>;
  /** A hash of what the agent takes from this machine. A worker on which it differs does not run the agent. */
  footprint?(spec: AgentSpec): Promise<string>;
  hostNeeds?(spec: AgentSpec): HostNeeds;
}

/** A way to start agents. `--agent NAME:ARGUMENT` picks one by its name. */
export type Scaffold = ScaffoldBase &
  (
    | { needs?: undefined; create(spec: AgentSpec): Agent }
    /** These run no command, and so need no sandbox. With only the brief, they need no clone either. */
    | { needs: "brief" | "files"; create(spec: AgentSpec): Agent<ReplyContext> }
    /** Its reply is a blob that the task's key already names. Tasks without one are skipped. */
    | { needs: "key"; replyIn(spec: AgentSpec, key: unknown): string | undefined }
  );
