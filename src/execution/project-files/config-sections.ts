import { stringify as stringifyToml } from "smol-toml";
import { hashData } from "../../common/hash.ts";
import { readJson, readToml, tableAt, valueAt } from "./config-files.ts";

/** The part of a shared file that belongs to the tests. */
export interface ConfigSection {
  /** The file's name, in any folder. */
  file: string | RegExp;
  /** It holds tests themselves, and so is no part of a fix. */
  holdsTests?: boolean;
  /** The submitted text with that part as in the trusted text. It comes back untouched if the two agree. */
  restore(submitted: string, trusted: string): string;
}

export function jsonKey(file: string, key: string): ConfigSection {
  return {
    file,
    restore(submitted, trusted) {
      const ours = readJson(trusted);
      const theirs = readJson(submitted);
      return same(ours[key], theirs[key]) ? submitted : `${JSON.stringify({ ...theirs, [key]: ours[key] }, null, 2)}\n`;
    },
  };
}

export function tomlTool(file: string, tool: string): ConfigSection {
  return {
    file,
    restore(submitted, trusted) {
      const theirs = readToml(submitted);
      const ours = valueAt(readToml(trusted), "tool", tool);
      // Our parser may refuse a file that the runner's accepts, and then nothing in it can be vouched for.
      if (Object.keys(theirs).length === 0 && submitted.includes(tool)) return trusted;
      if (same(ours, valueAt(theirs, "tool", tool))) return submitted;
      return `${stringifyToml({ ...theirs, tool: { ...tableAt(theirs, "tool"), [tool]: ours } })}\n`;
    },
  };
}

export function iniSection(file: string, name: string): ConfigSection {
  const sections = (text: string) => text.split(/^(?=\[)/m);
  const isOurs = (section: string) => section.startsWith(`[${name}]`);
  return {
    file,
    restore(submitted, trusted) {
      const ours = sections(trusted).filter(isOurs).join("");
      if (sections(submitted).filter(isOurs).join("").trim() === ours.trim()) return submitted;
      return [...sections(submitted).filter((section) => !isOurs(section)), "\n", ours].join("");
    },
  };
}

function same(a: unknown, b: unknown): boolean {
  return hashData([a]) === hashData([b]);
}
