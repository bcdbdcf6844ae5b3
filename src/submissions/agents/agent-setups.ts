import { existsSync, readdirSync } from "node:fs";
import { basename, join, posix, resolve } from "node:path";
import { UserError } from "../../domain/errors.ts";
import type { OverlayFiles } from "../../domain/run.ts";
import { SKILL_FILE, skillsIn } from "../../domain/skills.ts";
import type { McpServerSettings } from "../../settings/settings.ts";
import { expandHome } from "../../system/host-paths.ts";
import type { AgentVariant } from "./expand-agent.ts";
import { readLaidFiles } from "./read-laid-files.ts";

/** What a named agent adds to its scaffold. */
export interface AgentSetup {
  label: string;
  files: OverlayFiles;
  servers: Record<string, McpServerSettings>;
}

/** The agent's own set-up, and under `ablate` one without each of its files, skills and servers. */
export function setupsOf(variant: AgentVariant): AgentSetup[] {
  const { label, settings } = variant;
  if (!settings) return [{ label, files: {}, servers: {} }];
  const files = readLaidFiles(label, { ...settings.files, ...skillSources(variant, settings.skills) });
  const whole = { label, files, servers: settings.mcpServers };
  if (!settings.ablate) return [whole];

  const skills = skillsIn(files);
  const isInSkill = (path: string, name?: string) =>
    skills.some((skill) => isUnder(path, skill.folder) && (name === undefined || skill.name === name));
  const without = (part: string, isPart: (path: string) => boolean): AgentSetup[] => {
    const kept = Object.entries(files).filter(([path]) => !isPart(path));
    const isSmaller = kept.length < Object.keys(files).length;
    return isSmaller ? [{ ...whole, label: `${label} (${part})`, files: Object.fromEntries(kept) }] : [];
  };
  const ablated = [
    ...Object.entries(settings.files).flatMap(([place, source]) =>
      without(`${source ? "without" : "with"} ${place}`, (path) => isUnder(path, place) && !isInSkill(path)),
    ),
    ...[...new Set(skills.map(({ name }) => name))].flatMap((name) =>
      without(`without skill ${name}`, (path) => isInSkill(path, name)),
    ),
    ...Object.keys(whole.servers).map((name) => {
      const kept = Object.entries(whole.servers).filter(([other]) => other !== name);
      return { ...whole, label: `${label} (without server ${name})`, servers: Object.fromEntries(kept) };
    }),
  ];
  if (ablated.length > 0) return [whole, ...ablated];
  throw new UserError("bad-settings", `"${label}" sets ablate, but has no files, skills or servers.`, "Take it out.");
}

function isUnder(path: string, folder: string): boolean {
  const relative = posix.relative(folder, path);
  return relative !== ".." && !relative.startsWith("../");
}

/** Each skill's folder on this machine, by its place in the workspace. */
function skillSources({ label, scaffold }: AgentVariant, paths: string[]): Record<string, string> {
  const refusal = (problem: string, next: string) => new UserError("bad-settings", `"${label}" ${problem}.`, next);
  const sources: Record<string, string> = {};
  for (const written of paths) {
    if (!scaffold.skillFolder)
      throw refusal(`sets skills, which ${scaffold.name} does not load`, "Take them out, or place them with `files`.");
    const folders = skillFoldersAt(resolve(expandHome(written)));
    if (folders.length === 0)
      throw refusal(`has no skill at ${written}`, `Name a folder with a ${SKILL_FILE}, or a folder of those.`);
    for (const folder of folders) {
      const place = posix.join(scaffold.skillFolder, basename(folder));
      if ((sources[place] ?? folder) !== folder)
        throw refusal(`has two skills named ${basename(folder)}`, "Rename one.");
      sources[place] = folder;
    }
  }
  return sources;
}

function skillFoldersAt(path: string): string[] {
  const isSkill = (folder: string) => existsSync(join(folder, SKILL_FILE));
  if (isSkill(path)) return [path];
  const isFolder = existsSync(`${path}/`);
  return isFolder
    ? readdirSync(path)
        .map((name) => join(path, name))
        .filter(isSkill)
    : [];
}
