import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { shellWord } from "../../common/shell-word.ts";
import { UserError } from "../../domain/errors.ts";
import type { McpServer } from "../../domain/run.ts";
import { findProgram } from "../../system/find-program.ts";
import { expandHome } from "../../system/host-paths.ts";
import { programsOf } from "./command-programs.ts";

/** A server as an agent program is to start it. */
export interface ServerLaunch extends McpServer {
  name: string;
  /** The names of the variables to hand down to it, since some programs hand down none unasked. */
  variables: string[];
}

/** The servers as one shell line, from which their programs and scripts are found as those of `cmd:` are. */
export function serverLine(servers: McpServer[]): string {
  const lines = servers.map(({ command, args }) => [command, ...args].map(expandHome).map(shellWord).join(" "));
  return lines.join("\n");
}

/** A command with a relative path is looked for in the workspace, and so cannot be checked here. */
export function requireServerPrograms(servers: McpServer[]): void {
  for (const { command } of servers) {
    const path = expandHome(command);
    const isMissing = path.includes("/") ? isAbsolute(path) && !existsSync(path) : !findProgram(path);
    if (isMissing)
      throw new UserError(
        "no-mcp-server",
        `There is no program ${command} to run as an MCP server.`,
        "Install it, or give its full path.",
      );
  }
}

/** Each is started by its program's full path, since the workspace's path starts with the project's own Node or Python. */
export function launchesOf(servers: Record<string, McpServer>, variables: string[]): ServerLaunch[] {
  return Object.entries(servers).map(([name, { command, args }]) => {
    const [found] = programsOf(serverLine([{ command, args: [] }])).files;
    return { name, command: found ?? command, args: args.map(expandHome), variables };
  });
}
