// The parts of the help that list what the kinds and the formats declare.
import { eitherOf } from "../common/either-of.ts";
import type { DeclaredFormat, DeclaredKind } from "../domain/command-line.ts";
import { declarations } from "./declarations.ts";

const { kinds, formats } = declarations;

const DEFAULT_KIND = kinds[0]?.name;

/** An empty declaration for a kind that only a program brings along. */
export function declaredKind(name: string): DeclaredKind {
  return kinds.find((kind) => kind.name === name) ?? { name, sources: [] };
}

/** The words that make `build` take this kind. */
export function kindWords(kind: string): string[] {
  return kind === DEFAULT_KIND ? [] : ["--kind", kind];
}

export function kindHelp(): string {
  return `the kind of task: ${eitherOf(kinds.map(({ name }) => name))} (default: ${DEFAULT_KIND})`;
}

export function limitHelp(): string {
  const limits = kinds.flatMap(({ name, defaultLimit }) => (defaultLimit ? `, and ${defaultLimit} for ${name}` : []));
  return `stop at this many tasks, newest first (default: all${limits.join("")})`;
}

export function sourceHelp(): string {
  const choices = kinds
    .filter(({ sources }) => sources.length > 0)
    .map(({ name, sources }) => `for ${name}: ${sources.join(", ")}`);
  return `${choices.join("; ")} (default: by what is given)`;
}

export function buildModelHelp(): string {
  const uses = kinds.flatMap(({ name, modelUse }) => (modelUse ? `${modelUse} for ${name}` : []));
  return `the model that ${eitherOf(uses)}`;
}

export function setNames(): string {
  return eitherOf(formats.flatMap(({ sets }) => sets));
}

export function fileNames(file: keyof NonNullable<DeclaredFormat["fileNames"]>): string {
  return eitherOf(formats.flatMap((format) => format.fileNames?.[file] ?? []));
}

export function exportFormatHelp(): string {
  const exporters = formats.flatMap((format) => format.exporters);
  const holding = (...contents: string[]) =>
    eitherOf(exporters.filter(({ holds }) => contents.includes(holds)).map(({ name }) => name));
  return [
    "archive for all of it",
    `${holding("tasks")} for the tasks`,
    `${holding("work", "grades")} for one run`,
    `${holding("transcripts")} for transcripts`,
    "labels for what people said",
  ].join("; ");
}
