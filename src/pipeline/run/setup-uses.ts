import { isFields, textAt } from "../../common/json.ts";
import type { Work } from "../../domain/attempt.ts";
import type { Blobs } from "../../domain/blobs.ts";
import type { AgentSpec } from "../../domain/run.ts";
import type { SetupPart } from "../../domain/setup-use.ts";
import { SKILL_FILE, type Skill, skillsIn } from "../../domain/skills.ts";
import { readTranscript, type TranscriptEvent } from "../../domain/transcript.ts";
import { commandsIn } from "../../report/transcript-marks.ts";

type ToolCall = Extract<TranscriptEvent, { type: "tool-call" }>;

/** The skills and MCP tools of an agent that an attempt used. Undefined if it has none, or its transcript cannot tell. */
export async function usesOf(spec: AgentSpec, work: Work | null, blobs: Blobs): Promise<SetupPart[] | undefined> {
  const skills = skillsIn(spec.files);
  const servers = Object.keys(spec.mcpServers ?? {});
  if (!work?.transcript || skills.length + servers.length === 0) return undefined;
  const events = readTranscript(`${await blobs.get(work.transcript)}`);
  // The transcript of a shell line has only its output.
  if (!events.some(({ type }) => type === "prompt" || type === "tool-call")) return undefined;

  const calls = events.filter((event) => event.type === "tool-call");
  const failed = new Set(events.flatMap((event) => (event.type === "tool-result" && event.failed ? event.id : [])));
  // A shell line can read a skill and then fail, so only the failure of a skill's own tool shows that it was not loaded.
  const isLoaded = (skill: Skill) =>
    calls.some((call) => reads(call, skill) || (invokes(call, skill) && !failed.has(call.id)));
  const parts: SetupPart[] = [
    ...skills.filter(isLoaded).map(({ name }) => ({ type: "skill" as const, name })),
    ...calls.flatMap((call) => serverToolOf(call, servers, spec.scaffold) ?? []),
  ];
  return [...new Map(parts.map((part) => [JSON.stringify(part), part])).values()];
}

/** Programs call their own tool for skills `Skill`, `skill` or `activate_skill`. */
function invokes({ name: tool, input }: ToolCall, { name, title }: Skill): boolean {
  const wanted = textAt(input, "skill") || textAt(input, "name");
  return /skill$/i.test(tool) && [name, title].includes(wanted);
}

function reads({ input }: ToolCall, { name }: Skill): boolean {
  return commandsIn(input).some((command) => command.includes(`/${name}/${SKILL_FILE}`));
}

/** Codex names the server and the tool in a call's input. The other programs join them in the call's name. */
function serverToolOf({ name: called, input }: ToolCall, servers: string[], scaffold: string): SetupPart | undefined {
  if (called === "mcp_tool_call" && isFields(input)) {
    const name = textAt(input, "server");
    return servers.includes(name) ? { type: "server", name, tool: textAt(input, "tool") } : undefined;
  }
  for (const name of servers) {
    // In any other program, `web_search` is its own tool, and not one of a server named `web`.
    const prefixes = scaffold === "opencode" ? [`${name}_`] : [`mcp__${name}__`, `mcp_${name}_`];
    const prefix = prefixes.find((start) => called.startsWith(start));
    if (prefix) return { type: "server", name, tool: called.slice(prefix.length) };
  }
  return undefined;
}
