import { parse } from "yaml";
import { textAt } from "../common/json.ts";
import type { OverlayFiles } from "./run.ts";

/** A folder with a `SKILL.md`, among the files that are laid over an agent's workspace. */
export interface Skill {
  /** The name of its folder. */
  name: string;
  /** The name that its front matter gives, or else that of its folder. */
  title: string;
  description: string;
  /** The path of its folder from the repository's root. */
  folder: string;
}

export const SKILL_FILE = "SKILL.md";

const SKILL_PATH = /^((?:.*\/)?([^/]+))\/SKILL\.md$/;
const FRONT_MATTER = /^---\s*\n([\s\S]*?)\n---/;

export function skillsIn(files: OverlayFiles = {}): Skill[] {
  return Object.entries(files).flatMap(([path, file]) => {
    const [, folder, name] = SKILL_PATH.exec(path) ?? [];
    if (!file || !folder || !name) return [];
    const fields = frontMatterOf(new TextDecoder().decode(Buffer.from(file.content, "base64")));
    return { name, title: textAt(fields, "name") || name, description: textAt(fields, "description"), folder };
  });
}

/** Descriptions often hold a bare colon, which YAML forbids and agent programs accept, so each field is read alone. */
function frontMatterOf(text: string): Record<string, string> {
  const fields: Record<string, string> = {};
  for (const field of (FRONT_MATTER.exec(text)?.[1] ?? "").split(/\r?\n(?=\w)/)) {
    const [, name = "", value = ""] = /^([\w-]+):([\s\S]*)$/.exec(field) ?? [];
    const isPlain = !/^\s*["'|>]/.test(value);
    fields[name] = (isPlain ? value : String(parse(value, { logLevel: "silent" }))).replace(/\s+/g, " ").trim();
  }
  return fields;
}
