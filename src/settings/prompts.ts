import { readFileSync } from "node:fs";
import { hashBytes } from "../common/hash.ts";

export const PROMPT_FOLDER = new URL("../../assets/prompts/", import.meta.url);
const PLACEHOLDER = /\{\{\s*([a-z]+)\s*\}\}/g;

/** The template of that name: the user's if there is one, or else the built-in one. */
export function promptOf({ prompts }: { prompts: Record<string, string> }, name: string): string {
  return prompts[name] ?? readFileSync(new URL(`${name}.md`, PROMPT_FOLDER), "utf8");
}

export function placeholdersIn(template: string): string[] {
  return [...new Set([...template.matchAll(PLACEHOLDER)].map(([, name]) => name as string))];
}

/** Fills each `{{name}}` in one pass, so that a value which holds a placeholder stays as it is. */
export function fill(template: string, values: Record<string, string>): string {
  return template.replace(PLACEHOLDER, (placeholder, name: string) =>
    Object.hasOwn(values, name) ? (values[name] as string) : placeholder,
  );
}

/** Wraps untrusted text in a tag for a prompt. The tag includes the text's hash, so the text cannot close it. */
export function quoted(label: string, text: string): string {
  const tag = `${label}-${hashBytes(text).slice(0, 8)}`;
  return `<${tag}>\n${text.replace(/\n$/, "")}\n</${tag}>`;
}
