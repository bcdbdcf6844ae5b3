import { count, listSome } from "../common/words.ts";
import type { Attempt } from "../domain/attempt.ts";
import type { AgentSpec } from "../domain/run.ts";
import { partText, type SetupPart } from "../domain/setup-use.ts";
import { skillsIn } from "../domain/skills.ts";
import type { RunReport, SetupUse } from "./document.ts";

export function setupUsesOf(spec: AgentSpec, attempts: Attempt[]): SetupUse[] {
  const known = attempts.flatMap(({ uses }) => (uses ? [uses] : []));
  if (known.length === 0) return [];
  const counted = (part: SetupPart): SetupUse => {
    const isIt = ({ type, name, tool }: SetupPart) =>
      type === part.type && name === part.name && (part.tool === undefined || tool === part.tool);
    return { ...part, attempts: known.filter((uses) => uses.some(isIt)).length, of: known.length };
  };
  const skills = new Set(skillsIn(spec.files).map(({ name }) => name));
  const servers = Object.keys(spec.mcpServers ?? {}).flatMap((name) => {
    const tools = new Set(known.flat().flatMap((use) => (use.name === name && use.tool) || []));
    return [undefined, ...[...tools].sort()].map((tool) => counted({ type: "server", name, tool }));
  });
  return [...[...skills].map((name) => counted({ type: "skill", name })), ...servers];
}

/** A score says nothing of a part that was never used, beyond what it costs to offer it. */
export function neverUsedText({ label, uses }: RunReport): string | false {
  const unused = uses.filter(({ attempts }) => attempts === 0);
  const [first] = unused;
  return (
    first !== undefined && `${label} never used ${listSome(unused.map(partText))} in ${count(first.of, "attempt")}.`
  );
}
