import { stringify as stringifyToml } from "smol-toml";
import { hashData } from "../../common/hash.ts";
import { readJson, readToml, tableAt, valueAt } from "./config-files.ts";

/** The part of a shared file that belongs to the tests. */
export interface ConfigSection {
  /** The file's name, in any folder. */
  file: string | RegExp;
  /** The section holds the tests themselves, and so is not part of a fix. */
  holdsTests?: boolean;
  /** The submitted text with that part as in the trusted text. It comes back untouched if the two agree. */
  restore(submitted: string, trusted: string): string;
}

export function jsonKey(file: string, key: string): ConfigSection {
  return {
    file,
    restore(submitted, trusted) {
      const trustedValue = readJson(trusted)[key];
      const data = readJson(submitted);
      if (same(trustedValue, data[key])) return submitted;
      return `${JSON.stringify({ ...data, [key]: trustedValue }, null, 2)}\n`;
    },
  };
}

export function tomlTool(file: string, tool: string): ConfigSection {
  return {
    file,
    restore(submitted, trusted) {
      const data = readToml(submitted);
      const trustedTable = valueAt(readToml(trusted), "tool", tool);
      // Our parser may refuse a file that the runner's parser accepts. Nothing in such a file can be trusted.
      if (Object.keys(data).length === 0 && submitted.includes(tool)) return trusted;
      if (same(trustedTable, valueAt(data, "tool", tool))) return submitted;
      return `${stringifyToml({ ...data, tool: { ...tableAt(data, "tool"), [tool]: trustedTable } })}\n`;
    },
  };
}

export function iniSection(file: string, name: string): ConfigSection {
  const sections = (text: string) => text.split(/^(?=\[)/m);
  const isWanted = (section: string) => section.startsWith(`[${name}]`);
  return {
    file,
    restore(submitted, trusted) {
      const trustedSection = sections(trusted).filter(isWanted).join("");
      if (sections(submitted).filter(isWanted).join("").trim() === trustedSection.trim()) return submitted;
      return [...sections(submitted).filter((section) => !isWanted(section)), "\n", trustedSection].join("");
    },
  };
}

function same(a: unknown, b: unknown): boolean {
  return hashData([a]) === hashData([b]);
}
