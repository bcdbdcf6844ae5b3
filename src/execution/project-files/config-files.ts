import { parse as parseToml } from "smol-toml";
import { isFields, parseJson } from "../../common/json.ts";

/** Readers for a project's own configuration. It may be broken or oddly shaped at any commit, so none of them throws. */

export type ConfigTable = Record<string, unknown>;

export function readToml(text: string): ConfigTable {
  try {
    return parseToml(text);
  } catch {
    return {};
  }
}

export function readJson(text: string): ConfigTable {
  return tableAt(parseJson(text));
}

/** The dialect of Python's configparser, where an indented line continues a value. */
export function readIni(text: string): Record<string, Record<string, string>> {
  const sections: Record<string, Record<string, string>> = Object.create(null);
  let section: Record<string, string> = {};
  let key = "";
  for (const line of text.split(/\r?\n/)) {
    if (/^\s*([#;]|$)/.test(line)) continue;
    const heading = /^\[(.+?)\]/.exec(line)?.[1];
    const pair = /^([^\s=:][^=:]*?)\s*[=:]\s*(.*)$/.exec(line);
    if (heading) {
      section = {};
      sections[heading] = section;
    } else if (pair) {
      key = pair[1] as string;
      section[key] = (pair[2] as string).trim();
    } else if (key in section) section[key] += `\n${line.trim()}`;
  }
  return sections;
}

/** A path is a list here, since a key of these files may have dots. */
export function valueAt(data: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => (isFields(value) ? value[key] : undefined), data);
}

export function tableAt(data: unknown, ...path: string[]): ConfigTable {
  const value = valueAt(data, ...path);
  return isFields(value) ? value : {};
}

export function textAt(data: unknown, ...path: string[]): string | undefined {
  const value = valueAt(data, ...path);
  return typeof value === "string" ? value : undefined;
}

export function listAt(data: unknown, ...path: string[]): unknown[] {
  return [valueAt(data, ...path) ?? []].flat();
}

/** A list's strings, or a lone string as a list of one. */
export function textsAt(data: unknown, ...path: string[]): string[] {
  return listAt(data, ...path).filter((item) => typeof item === "string");
}
