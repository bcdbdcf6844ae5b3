import { dirname, resolve } from "node:path";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { messageOf, UserError } from "../domain/errors.ts";
import { readTextFile } from "../system/read-text-file.ts";
import { Settings } from "./settings.ts";
import { settingsIssue } from "./settings-issue.ts";

const NEXT = "Correct that line. docs/settings.md lists every setting.";

/** Reads a settings file. An error names the line. */
export async function readSettings(file: string): Promise<Settings> {
  return withFilesFrom(dirname(file), parseSettings(await readTextFile(file, 1), file, Settings).settings);
}

/** `written` is what the text says, without the defaults. */
export function parseSettings<Value>(
  text: string,
  file: string,
  schema: z.ZodType<Value>,
): { settings: Value; written: unknown } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), { lineCounter, prettyErrors: false });
  const errorAt = (offset: number, problem: string, guess = "") =>
    new UserError("bad-settings", `${file}, line ${lineCounter.linePos(offset).line}: ${problem}`, guess + NEXT);

  const [syntax] = document.errors;
  if (syntax) throw errorAt(syntax.pos[0], syntax.message);

  visit(document, {
    Pair(_key, { key, value }) {
      if (!isScalar(value)) return;
      // A heading with nothing under it says nothing.
      if (value.value === null) return visit.REMOVE;
      // YAML reads `python: 3.10` as the number 3.1.
      const isVersion = isScalar(key) && /^(python|node|go|rust|java)$/.test(String(key.value));
      if (isVersion && typeof value.value === "number") value.value = value.source;
      return undefined;
    },
  });

  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    throw new UserError("bad-settings", `${file}: ${messageOf(error)}`, NEXT);
  }
  const parsed = schema.safeParse(data);
  if (parsed.success) return { settings: parsed.data, written: data };
  const { path, problem, guess } = settingsIssue(schema, parsed.error);
  throw errorAt(offsetOf(document, path), problem, guess);
}

/** Prompts, questions, mounts and an agent's files are relative to the folder of the settings file. */
function withFilesFrom(folder: string, settings: Settings): Settings {
  for (const files of [settings.prompts, ...Object.values(settings.agents).map((agent) => agent.files)]) {
    for (const [path, source] of Object.entries(files)) {
      if (source && !source.startsWith("~/")) files[path] = resolve(folder, source);
    }
  }
  for (const name of ["questions", "templates", "tickets"] as const) {
    const file = settings.qa[name];
    if (file && !file.startsWith("~/")) settings.qa[name] = resolve(folder, file);
  }
  const located = (path: string) => (/^~(\/|$)/.test(path) ? path : resolve(folder, path));
  const agents = Object.values(settings.agents);
  const servers = agents.flatMap(({ mcpServers }) => Object.values(mcpServers));
  for (const owner of [settings.environment, ...agents, ...servers]) owner.mounts = owner.mounts.map(located);
  for (const name of ["dockerfile", "devContainer"] as const) {
    const file = settings.environment[name];
    if (file) settings.environment[name] = located(file);
  }
  for (const agent of agents) agent.skills = agent.skills.map(located);
  return settings;
}

/** Where the deepest part of `path` that exists is written. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}
