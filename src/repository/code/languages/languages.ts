import { c } from "./c.ts";
import { cSharp } from "./c-sharp.ts";
import { go } from "./go.ts";
import { java } from "./java.ts";
import { javascript } from "./javascript.ts";
import type { Language } from "./language.ts";
import { php } from "./php.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { rust } from "./rust.ts";

export interface Dialect {
  language: Language;
  grammar: string;
}

const DIALECTS = [python, javascript, go, rust, java, c, cSharp, ruby, php].flatMap((language) =>
  Object.entries(language.grammars).map(([grammar, paths]) => ({ language, grammar, paths })),
);

export function dialectOf(path: string): Dialect | undefined {
  return DIALECTS.find(({ paths }) => paths.test(path));
}

/** Whether a file's text says where modules are. */
export function isManifest(path: string): boolean {
  return /(^|\/)(go\.mod|[tj]sconfig(\.base)?\.json|Cargo\.toml)$/.test(path);
}

/** For people: a file's language, or else its ending. */
export function languageName(path: string): string {
  const dialect = dialectOf(path);
  if (dialect) return dialect.grammar.startsWith("t") ? "TypeScript" : dialect.language.name.replace(/ and .*/, "");
  return /\.\w+$/.exec(path)?.[0].concat(" files") ?? "other files";
}
