import { memo } from "../../common/memo.ts";
import { GENERATED, Titles } from "./titles.ts";

const COMMAND_PREFIX = /^\[command \d+\] /;

/** The id prefix of the tests that a further command of a test script runs. The first command has no prefix. */
export function commandPrefix(number: number | undefined): string {
  return number === undefined ? "" : `[command ${number}] `;
}

export function commandPrefixOf(id: string): string {
  return COMMAND_PREFIX.exec(id)?.[0] ?? "";
}

/** The file that an id starts with. The ids of a JUnit report start with something else. */
export function fileOf(id: string): string {
  return id.replace(COMMAND_PREFIX, "").split(/::| > /)[0] ?? "";
}

/** Those of `files` that hold these tests, or all of them if an id does not tell. */
export function filesOfTests(ids: string[], files: string[]): string[] {
  const named = new Set(ids.map(fileOf));
  const holding = files.filter((file) => named.has(file));
  return holding.length > 0 && holding.length === named.size ? holding : files;
}

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
const TEMPORARY_PATH = /\/(?:tmp|var\/folders)\/[\w./-]+/;
const ADDRESS = /0x[0-9a-f]+|(?<=@)[0-9a-f]{5,}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b/;
const WEEKDAY = /(?<![a-z])(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?(?=,?[ _]\w+[ _]\w)/;
const MONTH = /(?<![a-z])(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}(?=[ _-]\d)/;
const NUMBER = /\d+(?:\.\d+(?:e-\d+)?)?/;
const VARYING = new RegExp(
  [UUID, TEMPORARY_PATH, ADDRESS, WEEKDAY, MONTH, NUMBER].map(({ source }) => source).join("|"),
  "g",
);

/** An id with "#" for each part that may vary between runs, such as a line number, a date or a memory address. */
export function shapeOf(id: string): string {
  return id.replace(VARYING, "#");
}

export function wordsIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}]+/gu) ?? [];
}

const SCRIPT = /\.([cm]?[jt]sx?|coffee)$/;
/** `test_a[1]`, `TestA/one`, `parses(String)[2]`. */
const NAME_WITH_CASE = /^([\p{L}\p{N}_$]+)([[({/])/u;

/**
 * Tells which test function generated a test, from the text of the test files. What they write literally is part of the
 * function's name. The rest of an id was computed, perhaps from the code under test, and is replaced by an ellipsis.
 * Saved tasks hold these names, so the name that an id gets must not change.
 */
export class TestFunctions {
  private readonly titles = new Map<string, Titles>();
  private readonly names = new Map<string, string>();

  constructor(private readonly texts = new Map<string, string>()) {}

  /** The id itself, for a test that is written out in full. */
  nameOf(id: string): string {
    return memo(this.names, id, () => {
      const prefix = commandPrefixOf(id);
      const file = fileOf(id);
      const rest = id.slice(prefix.length + file.length);
      if (rest === "") return id;
      const titles = this.titlesOf(file);
      if (rest.startsWith("::")) return prefix + file + nameOfPath(rest, titles);
      const parts = rest.slice(" > ".length).split(" > ");
      const named = SCRIPT.test(file) ? parts.map((title) => titles.nameOf(title)) : nameOfMethod(parts, titles);
      // A computed title may itself hold the separator.
      const merged = named.filter((title, index) => title !== GENERATED || named[index - 1] !== GENERATED);
      return [prefix + file, ...merged].join(" > ");
    });
  }

  /** The numbers of an id, and the words that its test file does not hold. */
  computedWords(id: string): string[] {
    const titles = this.titlesOf(fileOf(id));
    const written = new Set(wordsIn(this.nameOf(id)));
    return wordsIn(id).filter((word) => !written.has(word) && (/^\d+$/.test(word) || !titles.hasWord(word)));
  }

  /** Where an id names no file, its test may be in any. */
  private titlesOf(file: string): Titles {
    const text = this.texts.get(file);
    if (text !== undefined) return memo(this.titles, file, () => new Titles(text));
    return memo(this.titles, "", () => new Titles([...this.texts.values()].join("\n")));
  }
}

/** For `module::Class::test[case]`. */
function nameOfPath(path: string, titles: Titles): string {
  const bracket = path.indexOf("[");
  if (bracket > 0) return `${path.slice(0, bracket)}[${GENERATED}]`;
  const start = path.lastIndexOf("::") + "::".length;
  return path.slice(0, start) + titles.nameOfIdentifier(path.slice(start));
}

/** For a function or method under its classes, with or without a case behind it. */
function nameOfMethod(parts: string[], titles: Titles): string[] {
  const withCase = parts.findIndex((part) => NAME_WITH_CASE.test(part) && !titles.has(part));
  const last = withCase >= 0 ? withCase : parts.length - 1;
  const enclosing = parts.slice(0, last).map((part) => titles.templateOf(part) ?? shapeOf(part));
  const title = parts[last] ?? "";
  if (withCase >= 0) {
    const [, name, opening] = NAME_WITH_CASE.exec(title) ?? [];
    return [...enclosing, opening === "/" ? `${name}/${GENERATED}` : `${name}[${GENERATED}]`];
  }
  if (titles.has(title)) return [...enclosing, title];
  const isPath = /^(\w+::)+\w+$/.test(title);
  return [
    ...enclosing,
    isPath ? nameOfPath(title, titles) : (titles.templateOf(title) ?? titles.nameOfIdentifier(title)),
  ];
}
