/** Stands for the computed part of a test's name. */
export const GENERATED = "…";

/** `it(`, `describe.skip(`, `@DisplayName(`, and the second call of `test.each(table)(`. */
const DECLARATION = /(?:\b(?:it|describe|suite|context|specify|DisplayName|\w*[tT]est)(?:\.\w+)*|[)`])\s*\(/g;
const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`/;
const TOKEN = new RegExp(`${STRING.source}|[^]`, "g");
const PLACEHOLDER = /\$\{[^}]*\}+|%[a-zO#$]|\$[\w.#]+/g;
const LONGEST_ARGUMENT = 600;

/** The names that a test file gives to its tests, in full or as templates. */
export class Titles {
  private readonly literals = new Set<string>();
  /** The fixed pieces of each template. The most specific comes first. */
  private readonly templates: string[][];
  private readonly identifiers: Set<string>;

  constructor(text: string) {
    this.identifiers = new Set(text.match(/[\p{L}\p{N}_]+/gu));
    const templates = new Set<string>();
    for (const { index, 0: call } of text.matchAll(DECLARATION)) {
      const start = index + call.length;
      for (const title of firstArgument(text.slice(start, start + LONGEST_ARGUMENT)).split(" > ")) {
        const template = title.replace(PLACEHOLDER, GENERATED).replace(/…+/g, GENERATED);
        this.literals.add(title);
        if (template.includes(GENERATED) && template !== GENERATED) templates.add(template);
      }
    }
    this.templates = [...templates].sort((a, b) => b.length - a.length).map((template) => template.split(GENERATED));
  }

  has(title: string): boolean {
    return this.literals.has(title);
  }

  hasWord(word: string): boolean {
    return this.identifiers.has(word);
  }

  templateOf(title: string): string | undefined {
    return this.templates.find((pieces) => fits(title, pieces))?.join(GENERATED);
  }

  /** A title as the file writes it. */
  nameOf(title: string): string {
    if (this.has(title)) return title;
    // Our reporter names the assertions of a plain script by their lines in the test file, which no submission moves.
    const isAssertion = /^line \d+$/.test(title) && !this.hasWord("it") && !this.hasWord("test");
    return this.templateOf(title) ?? (isAssertion ? title : GENERATED);
  }

  /** The same for a function's name. Generators of functions add their case behind an underscore. */
  nameOfIdentifier(name: string): string {
    if (this.hasWord(name)) return name;
    for (let end = name.lastIndexOf("_"); end > 0; end = name.lastIndexOf("_", end - 1)) {
      const stem = name.slice(0, end);
      if (this.hasWord(stem) || this.hasWord(`${stem}_`)) return `${stem}_${GENERATED}`;
    }
    return GENERATED;
  }
}

/** The strings of the expression that `code` starts with, and an ellipsis for each other operand. */
function firstArgument(code: string): string {
  let title = "";
  let depth = 0;
  for (const [token] of code.matchAll(TOKEN)) {
    if (depth === 0 && (token === "," || token === ")")) break;
    if (/^[([{]$/.test(token)) depth++;
    if (/^[)\]}]$/.test(token)) depth--;
    if (depth === 0 && token.length > 1) title += token.slice(1, -1).replace(/\\(.)/g, "$1");
    else if (!/[\s+]/.test(token) && !title.endsWith(GENERATED)) title += GENERATED;
  }
  return title;
}

function fits(title: string, pieces: string[]): boolean {
  const first = pieces[0] ?? "";
  const last = pieces.at(-1) ?? "";
  if (!title.startsWith(first) || !title.endsWith(last)) return false;
  let position = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const found = title.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return position <= title.length - last.length;
}
