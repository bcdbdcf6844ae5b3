import { z } from "zod";

/** A skill of an agent's set-up, or a tool of one of its MCP servers. */
export const SetupPart = z.object({ type: z.enum(["skill", "server"]), name: z.string(), tool: z.string().optional() });
export type SetupPart = z.infer<typeof SetupPart>;

export function partText({ type, name, tool }: SetupPart): string {
  if (type === "skill") return `the skill ${name}`;
  return tool === undefined ? `the MCP server ${name}` : `the tool ${tool} of ${name}`;
}
