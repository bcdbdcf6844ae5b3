import type { Ticket } from "../../domain/ticket.ts";
import type { Issue, PullRequest } from "./records.ts";
import type { ForgeToken, Transport } from "./transport.ts";

/** One project on a forge. Diffs are not asked of it: they come from git. */
export interface ForgeClient {
  /** The merged and closed pull requests, the latest to change first, a page at a time. */
  list(): AsyncIterable<{ number: number; updatedAt: string }[]>;
  /** Each is whole, or is left out because it is gone. */
  pulls(numbers: number[]): AsyncIterable<PullRequest>;
  issues(numbers: number[]): AsyncIterable<Issue>;
  /** The texts of all issues, open and closed, the newest first, a page at a time. */
  tickets(): AsyncIterable<Ticket[]>;
}

/** A type of code host, such as GitHub. */
export interface Forge {
  name: "github" | "gitlab";
  /** The public server's host. */
  home: string;
  /** Variables that name the host of a server of one's own. */
  hostVariables: string[];
  /** `isNamed`: the user chose this server, so it may be sent a token that is not bound to a host. */
  token(host: string, isNamed: boolean): Promise<ForgeToken | undefined>;
  /** Tells the user how to get a token. */
  help: string;
  open(server: URL, project: string, transport: Transport): ForgeClient;
}

export function tokenIn(...variables: string[]): ForgeToken | undefined {
  const from = variables.find((name) => process.env[name]?.trim());
  return from === undefined ? undefined : { from, value: (process.env[from] as string).trim() };
}
