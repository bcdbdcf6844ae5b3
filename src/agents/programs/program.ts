import type { Fields } from "../../common/json.ts";
import type { Ending } from "../../domain/attempt.ts";
import type { ModelSpec } from "../../domain/model.ts";
import type { Proposal } from "../../domain/proposal.ts";
import type { TranscriptEvent } from "../../domain/transcript.ts";
import type { Tokens } from "../../domain/usage.ts";
import type { WireProtocol } from "../../models/protocols/protocol.ts";
import type { Api } from "../hosting/connect.ts";
import type { HomeFiles } from "../hosting/home-files.ts";

/** Someone else's coding agent: how to start it without prompts, and how to read what it did. */
export interface Program {
  name: string;
  /** The only kind of task that it can do. */
  kind?: string;
  /** What it is called on the path. */
  commands: string[];
  /** The shell line that installs it. */
  install: string;
  /** Arguments that make it print its version. The default is `--version`. */
  versionArgs?: string[];
  /** It cannot run without the files that stand beside it. */
  needsItsFolder?: boolean;
  /** What it can speak to the gateway. */
  protocols: WireProtocol["name"][];
  /** Whose models it runs unless told otherwise. */
  vendor?: string;
  /** The models that its short names stand for, the empty one being its default. Only estimates and early price checks rely on it. */
  aliases?: Record<string, string>;
  login?: Login;
  /** It can run with its tools off, and so serve as a model. */
  servesAsModel?: boolean;
  /** Its standard output only repeats what its files say, and is left out of the transcript. */
  echoes?: boolean;
  /** The paths of its own files in the workspace, which are no part of a submission. */
  litter?: RegExp;
  start(setup: ProgramSetup): ProgramCommand;
  read(): OutputReader;
}

/** A subscription. The program then talks to its vendor itself, and the gateway only limits the hosts. */
export interface Login {
  hosts: string[];
  /** A variable that holds a token, which comes before the file. */
  variable?: string;
  file?: {
    /** Where the user's is. */
    path(): string;
    /** Where the program looks for it, from its home folder. */
    inHome: string;
    /** The top-level fields that make up the login. No other is passed in, or written back. */
    fields: string[];
    /** Paths of what a usable login has, and of what a refresh never changes. */
    tokens: string[];
    identity?: string[];
    /** In milliseconds since 1970, for a login whose refresh token can be used only once. */
    expiresAt?(login: Fields): number;
  };
  /** Its cost is money, and no list-price equivalent. */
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
  api: Api | undefined;
  /** The user's own arguments. */
  args: string[];
  version: string;
  /** The files and folders that it is installed in. */
  installed: string[];
  /** Its home folder, which is empty but for `Launch.files`. */
  home: string;
  /** Present when it serves as a model. */
  asModel?: { system: string } | undefined;
}

export interface ProgramCommand {
  args: string[];
  stdin?: string;
  variables: Record<string, string>;
  /** By their path from the home folder. */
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

/** What a program has told so far. */
export interface Account {
  reply: string;
  usage: ReportedUsage[];
  /** Where its exit status does not tell. */
  ending?: Ending;
  /** It used a web tool of its vendor's that cannot be switched off. */
  usedWeb?: boolean;
  /** The failure of a call that it is making again, until a reply comes. */
  retrying?: string | undefined;
  /** Why its vendor would not go on. It matters under a login, where the gateway cannot see that. */
  refusal?: { why: "login" | "usage-limit" | "policy" | "other"; message: string; resetsAt?: number | undefined };
}

export interface OutputReader {
  readonly account: Account;
  /** Takes a line of its standard output that is a JSON object. Without this, that output is kept as text. */
  event?(event: Fields): TranscriptEvent[];
  /** Looks at the files that it writes, a few times a second and at the end. It returns only what is new. */
  poll?(home: HomeFiles): TranscriptEvent[];
  /** Takes its standard error if it exits with a bad status. */
  failed?(errors: string): void;
}

/** A message or some reasoning, unless it is empty. */
export function said(type: "message" | "reasoning" | "note", text: string): TranscriptEvent[] {
  return text.trim() ? [{ type, text }] : [];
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
