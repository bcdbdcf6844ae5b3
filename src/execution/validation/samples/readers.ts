import { posix } from "node:path";
import { foldersAbove } from "../../../common/folders.ts";
import { parseJson, valueAt } from "../../../common/json.ts";
import { memo } from "../../../common/memo.ts";
import { isGeneratedOrVendored } from "../../../repository/code/normalize.ts";
import { splitFile } from "../../../repository/history/inline-tests.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { type Mentions, mentionsInCode, mentionsInData } from "./mentions.ts";

/** A file that may name others. */
export interface SampleReader extends Mentions {
  path: string;
}

/** A reader's mention of a file, or of a folder above it. */
export interface PathMention {
  reader: SampleReader;
  place: string;
  /** The mention is used as a path, and is no mere word. */
  isPath: boolean;
}

const CODE_ENDINGS = new Set(
  `py pyi pyx js jsx cjs mjs ts tsx cts mts vue svelte coffee go rs java kt kts groovy scala clj c h cc cpp hpp cs fs
  m swift rb php pl pm lua r jl ex exs erl hs ml dart zig nim cr sh bash zsh bats ps1 el vim`.split(/\s+/),
);
export const SETTINGS = /\.(json[c5]?|ya?ml|toml|ini|cfg|conf|xml|properties)$/;
const MOST_SETTINGS_FILES = 300;
const LONGEST_TEXT = 500_000;
const MOST_CACHED = 20_000;

export function isProgram(path: string): boolean {
  return CODE_ENDINGS.has(posix.extname(path).slice(1).toLowerCase());
}

/** Keyed by blob, since the trees of one history share nearly all their files. */
const cache = new Map<string, Mentions>();

/** A set of files of one tree, with the places in it that they name. */
export class Readers {
  private readonly reaches = new Map<string, PathMention[]>();
  private readonly byWord = new Map<string, SampleReader[]>();

  private constructor(
    readonly all: SampleReader[],
    places: Set<string>,
  ) {
    for (const reader of all) {
      for (const reach of reachesOf(reader, places)) memo(this.reaches, reach.place, () => []).push(reach);
      for (const word of new Set([...reader.paths.keys()].map((path) => posix.basename(path))))
        memo(this.byWord, word, () => []).push(reader);
    }
  }

  /** `side` chooses a part of each file that holds both source and tests. `places` are all files and folders. */
  static async of(tree: Tree, paths: string[], side: "source" | "tests" | "whole", places: Set<string>) {
    const settings = paths.filter((path) => SETTINGS.test(path)).sort((a, b) => a.length - b.length);
    const readable = [...paths.filter(isProgram), ...settings.slice(0, MOST_SETTINGS_FILES)].filter(
      (path) => !isGeneratedOrVendored(path) && tree.has(path),
    );
    const keyOf = (path: string) => `${side} ${tree.id(path)} ${path}`;
    const known = new Map(readable.map((path) => [path, cache.get(keyOf(path))]));
    const unread = readable.filter((path) => !known.get(path));
    if (cache.size > MOST_CACHED) cache.clear();
    for (const [index, whole] of (await tree.texts(unread)).entries()) {
      const path = unread[index] as string;
      const text = side === "whole" ? whole : splitFile(path, whole)[side];
      const mentions = mentionsIn(path, text.slice(0, LONGEST_TEXT));
      known.set(path, mentions);
      cache.set(keyOf(path), mentions);
    }
    const readers = [...known].map(([path, mentions]) => ({ ...(mentions as Mentions), path }));
    return new Readers(readers, places);
  }

  static joined(parts: Readers[], places: Set<string>): Readers {
    return new Readers(
      parts.flatMap(({ all }) => all),
      places,
    );
  }

  /** The mentions of a file and of the folders above it, the nearest first. */
  mentionsOf(path: string): PathMention[] {
    return [path, ...foldersAbove(path)]
      .flatMap((place) => this.reaches.get(place) ?? [])
      .filter(({ reader }) => reader.path !== path);
  }

  /** The readers that have a string which is this word, or a path which ends in it. */
  naming(word: string): SampleReader[] {
    return this.byWord.get(word) ?? [];
  }
}

function mentionsIn(path: string, text: string): Mentions {
  if (isProgram(path)) return mentionsInCode(path, text);
  if (posix.basename(path) !== "package.json") return mentionsInData(text);
  // The other fields are for the project's tools.
  const manifest = parseJson(text);
  return mentionsInData(JSON.stringify(["main", "bin", "exports", "files"].map((field) => valueAt(manifest, field))));
}

/** A path may start in the reader's folder, in one above it, or in one that the reader has named. */
function reachesOf(reader: SampleReader, places: Set<string>): PathMention[] {
  const found = new Map<string, boolean>();
  const starts = new Set(foldersAbove(reader.path));
  for (const start of starts) {
    for (const [mentioned, isPath] of reader.paths) {
      const place = start === "" ? mentioned : `${start}/${mentioned}`;
      if (!places.has(place)) continue;
      found.set(place, isPath || found.get(place) === true);
      if (isPath) starts.add(place);
    }
  }
  return [...found].map(([place, isPath]) => ({ reader, place, isPath }));
}
