import type { Fields } from "../../common/json.ts";
import type { Ending } from "../../domain/attempt.ts";
import type { ModelSpec } from "../../domain/model.ts";
import type { Proposal } from "../../domain/proposal.ts";
import type { TranscriptEvent } from "../../domain/transcript.ts";
import type { Tokens } from "../../domain/usage.ts";
import type { WireProtocol } from "../../models/protocols/protocol.ts";
import type { GatewayApi } from "../hosting/connect.ts";
import type { HomeFiles } from "../hosting/home-files.ts";
import type { ServerLaunch } from "../hosting/mcp-servers.ts";

/** Someone else's coding agent: how to start it without prompts, and how to read what it did. */
export interface Program {
  name: string;
  /** The only kind of task that it can do. */
  kind?: string;
  /** The names that its executable may have on the path. */
  commands: string[];
  /** The shell line that installs it. */
  install: string;
  /** What a container installs. Without this, it cannot run in one. */
  package?: ProgramPackage;
  /** Arguments that make it print its version. The default is `--version`. */
  versionArgs?: string[];
  /** A program that its tools start. It would download that, which the sandbox does not allow. */
  companion?: { command: string; install: string };
  /** It cannot run without the files that stand beside it. */
  needsItsFolder?: boolean;
  /** The protocols in which it can call the gateway. */
  protocols: WireProtocol["name"][];
  /** The provider whose models it uses by default. */
  vendor?: string;
  /**
   * The model that each of its short names means. The empty name is its default. Only estimates and price checks use
   * this.
   */
  aliases?: Record<string, string>;
  login?: Login;
  /** Where it looks for a repository's skills. */
  skillFolder?: string;
  /** It starts the `servers` of its setup. */
  takesServers?: boolean;
  /** It can run with its tools off, and so serve as a model. */
  servesAsModel?: boolean;
  /** Its standard output only repeats what its files say, and is left out of the transcript. */
  isStdoutRedundant?: boolean;
  /** The paths of its own files in the workspace, which are no part of a submission. */
  litter?: RegExp;
  start(setup: ProgramSetup): ProgramCommand;
  read(): OutputReader;
}

export interface ProgramPackage {
  registry: "npm" | "pypi";
  name: string;
  /** The version that was checked, for a machine that has none installed. */
  version: string;
}

/** A subscription. The program then talks to its vendor itself, and the gateway only limits the hosts. */
export interface Login {
  hosts: string[];
  /** A variable that holds a token, which comes before the file. */
  variable?: string;
  /** Other variables of the user's that it needs under the login. */
  furtherVariables?: string[];
  file?: {
    /** The path of the user's login file. */
    path(): string;
    /** Where the program looks for it, from its home folder. */
    inHome: string;
    /** The top-level fields that make up the login. No other is passed in, or written back. */
    fields: string[];
    /** The JSON paths of the tokens that a usable login has. */
    tokens: string[];
    /** The JSON paths of the values that a refresh never changes. */
    identity?: string[];
    /** When the login expires, in milliseconds since 1970. Only for a refresh token that can be used just once. */
    expiresAt?(login: Fields): number;
  };
  /** The user pays for each call, so the cost is real and not a list-price equivalent. */
  isPaidByUse?: boolean;
  /** How to log in. */
  help: string;
}

export interface ProgramSetup {
  prompt: string;
  proposal?: Proposal | undefined;
  /** Its id is empty where the choice is the program's. */
  model: ModelSpec;
  /** Absent under a login. */
  api: GatewayApi | undefined;
  /** The user's own arguments. */
  args: string[];
  servers: ServerLaunch[];
  version: string;
  /** The files and folders that it is installed in. */
  installed: string[];
  /** Its home folder, which is empty but for `ProgramCommand.files`. */
  home: string;
  /** Present when it serves as a model. */
  asModel?: { system: string } | undefined;
}

export interface ProgramCommand {
  args: string[];
  stdin?: string;
  variables: Record<string, string>;
  /** The files to create, by their path from the home folder. */
  files?: Record<string, string>;
}

/** A program's own count of one or more calls. */
export interface ReportedUsage extends Partial<Tokens> {
  /** The model's id, if the program says. */
  model?: string;
  calls: number;
  cost?: number | undefined;
  /** The program knows the model's list price, so its cost is no guess. */
  isListPrice?: boolean;
}

/** What a program has reported so far. */
export interface ProgramState {
  reply: string;
  usage: ReportedUsage[];
  /** How it ended, where its exit status does not show that. */
  ending?: Ending;
  /** The MCP servers that it went on without. */
  failedServers?: string[];
  /** It used a web tool of its vendor's that cannot be switched off. */
  usedWeb?: boolean;
  /** The failure of a call that it is making again, until a reply comes. */
  retrying?: string | undefined;
  /** Why its vendor refused a call. This matters under a login, where the gateway cannot see the replies. */
  refusal?: { why: "login" | "usage-limit" | "policy" | "other"; message: string; resetsAt?: number | undefined };
}

export interface OutputReader {
  readonly state: ProgramState;
  /** Takes a line of its standard output that is a JSON object. Without this, that output is kept as text. */
  event?(event: Fields): TranscriptEvent[];
  /** Looks at the files that it writes, a few times a second and at the end. It returns only what is new. */
  poll?(home: HomeFiles): TranscriptEvent[];
  /** Takes its standard error if it exits with a bad status. */
  onFailure?(errors: string): void;
}

/** A program's configuration of each server, by the server's name. */
export function configOfServers<Config>(servers: ServerLaunch[], configOf: (server: ServerLaunch) => Config) {
  return Object.fromEntries(servers.map((server) => [server.name, configOf(server)]));
}

/** One event with this text, or none if the text is blank. */
export function textEvents(type: "message" | "reasoning" | "note", text: string): TranscriptEvent[] {
  return text.trim() ? [{ type, text }] : [];
}

export function refusalReason(isLoginError: boolean, isUsageLimit: boolean): "login" | "usage-limit" | "other" {
  if (isLoginError) return "login";
  return isUsageLimit ? "usage-limit" : "other";
}

export function failedWith(message: string): Ending {
  return { how: "failed", detail: `The agent failed: ${message.slice(0, 300)}` };
}

/** The text of a content that is a string or a list of parts. */
export function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map(textOf).filter(Boolean).join("\n");
  if (typeof content === "object" && content !== null && "text" in content) return textOf(content.text);
  return typeof content === "string" ? content : "";
}
