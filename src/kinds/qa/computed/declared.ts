import type { Node } from "web-tree-sitter";
import type { CodeFile } from "../../../repository/code/index/code-file.ts";

/** The definition of something that users set. */
export interface Declared {
  sort: "option" | "variable" | "setting";
  /** What users write. */
  name: string;
  /** The name under which the code holds its value. */
  holder: string;
  file: CodeFile;
  startLine: number;
  endLine: number;
}

type Found = Pick<Declared, "sort" | "name" | "holder">;

const CALLS = ["call", "call_expression"];
const BINDINGS = [
  "assignment",
  "assignment_expression",
  "assignment_statement",
  "short_var_declaration",
  "var_spec",
  "variable_declarator",
  "pair",
  "keyed_element",
];
const READS_VARIABLE =
  /(?:\bos\.environ(?:\.get\(|\[)|\b(?:[gG]et|Lookup)_?[eE]nv\w*\(|\bprocess\.env[.[])\s*["']?([A-Z][A-Z\d_]+)\b/g;
const DECLARES_OPTION = /(^|\.)(add_argument|add_option|option|requiredOption|Option)$/;
const DECLARES_GO_FLAG = /[fF]lag(s|[sS]et)?(\(\))?\.(Bool|String|Int|Uint|Float|Duration)\w*$/;
const SETTINGS_FILE = /(^|[/_.-])(config\w*|settings|defaults?|options)([/_.-]|$)/i;

/** The options, environment variables and settings that a file defines. */
export function declaredIn(root: Node, file: CodeFile): Declared[] {
  const isSettingsFile = SETTINGS_FILE.test(file.path);
  return root.descendantsOfType([...CALLS, ...BINDINGS, "field_declaration"]).flatMap((node) => {
    let found: Found | undefined;
    if (CALLS.includes(node.type)) found = optionIn(node, file) ?? goFlagIn(node);
    else if (node.type === "field_declaration") found = taggedField(node, isSettingsFile);
    else found = variableIn(node) ?? describedOption(node) ?? (isSettingsFile ? settingIn(node) : undefined);
    if (!found) return [];
    return { ...found, file, startLine: node.startPosition.row + 1, endLine: node.endPosition.row + 1 };
  });
}

export const isString = ({ type }: Node) => /^(string|interpreted_string_literal)$/.test(type);
export const unquoted = ({ text }: Node) => text.replace(/^\w?["'`]|["'`]$/g, "");
const lastName = (node: Node | null | undefined) => /(\w+)["'\]]*$/.exec(node?.text ?? "")?.[1];
const camelCase = (flag: string) => flag.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

/** As argparse, optparse, click and commander declare one. */
function optionIn(call: Node, file: CodeFile): Found | undefined {
  if (!DECLARES_OPTION.test(call.childForFieldName("function")?.text ?? "")) return undefined;
  const args = call.childForFieldName("arguments")?.namedChildren ?? [];
  const isPython = file.path.endsWith(".py");
  const texts = args
    .filter(isString)
    .map(unquoted)
    .slice(0, isPython ? undefined : 1);
  const flag = /(?:^|[\s,|])--([a-z][\w-]+)/.exec(texts.join(" "))?.[1];
  if (!flag) return undefined;
  const name = `--${flag}`;
  if (!isPython) return { sort: "option", name, holder: camelCase(flag.replace(/^no-/, "")) };
  const destination = args.find(({ text }) => /^dest\s*=/.test(text));
  const holder = lastName(destination) ?? texts.find((text) => /^\w+$/.test(text)) ?? flag.replaceAll("-", "_");
  return { sort: "option", name, holder };
}

function goFlagIn(call: Node): Found | undefined {
  if (!DECLARES_GO_FLAG.test(call.childForFieldName("function")?.text ?? "")) return undefined;
  const args = call.childForFieldName("arguments")?.namedChildren ?? [];
  const flag = args.find(isString);
  const target = args[0]?.text.startsWith("&") ? args[0] : call.parent?.parent?.firstNamedChild;
  const holder = lastName(target);
  return flag && holder ? { sort: "option", name: `--${unquoted(flag)}`, holder } : undefined;
}

/** As yargs declares one: a key whose object describes it. */
function describedOption(pair: Node): Found | undefined {
  const keys = pair.childForFieldName("value")?.namedChildren.map((entry) => entry.childForFieldName("key")?.text);
  const key = pair.childForFieldName("key");
  if (!key || !keys?.includes("describe")) return undefined;
  return { sort: "option", name: `--${unquoted(key)}`, holder: camelCase(unquoted(key)) };
}

/** A Go field that a library fills from the environment or from a file. */
function taggedField(field: Node, isSettingsFile: boolean): Found | undefined {
  const holder = field.childForFieldName("name")?.text;
  const tag = field.childForFieldName("tag")?.text ?? "";
  const variable = /\benv(?:config)?:"(\w+)/.exec(tag)?.[1];
  const key = /\b(?:yaml|toml|mapstructure|koanf|ini):"(\w[\w-]*)/.exec(tag)?.[1];
  if (holder && variable) return { sort: "variable", name: variable, holder };
  return holder && key && isSettingsFile ? { sort: "setting", name: key, holder } : undefined;
}

export function variablesReadIn(code: string): string[] {
  return [...code.matchAll(READS_VARIABLE)].map(([, name]) => name as string);
}

/** An environment variable that is kept under some name. */
function variableIn(binding: Node): Found | undefined {
  const holder = lastName(binding.firstNamedChild);
  const value = binding.lastNamedChild;
  if (!holder || !value || value.descendantsOfType(BINDINGS).length > 0) return undefined;
  const [only, other] = variablesReadIn(value.text);
  return only && !other ? { sort: "variable", name: only, holder } : undefined;
}

/** A name in capitals or a key, outside the logic of a file of settings. */
function settingIn(binding: Node): Found | undefined {
  const target = binding.firstNamedChild;
  const name = target && unquoted(target);
  if (!name || !/^\w+$/.test(name)) return undefined;
  const isInCapitals = /^[A-Z][A-Z\d_]+$/.test(name);
  if (binding.type === "keyed_element") return isInCapitals ? { sort: "setting", name, holder: name } : undefined;
  for (let outer = binding.parent; outer; outer = outer.parent)
    if (/function|method/.test(outer.type)) return undefined;
  const isSetting = binding.type === "pair" || (binding.type === "assignment" && isInCapitals);
  return isSetting ? { sort: "setting", name, holder: name } : undefined;
}
