import { dialectOf } from "../../../../repository/code/languages/languages.ts";
import { withGrammar } from "../../../../repository/code/parse.ts";
import { DECLARING_GRAMMAR, type Declaration, declarationsIn, wordsOf } from "./declarations.ts";
import { type Splice, spliced } from "./splice.ts";

/** A source file before and after the fix. `before` is empty if the fix adds it. */
export interface FileVersions {
  path: string;
  before: string;
  after: string;
}

export interface Declared {
  /** The new text of each file that gained something. */
  texts: Map<string, string>;
  /** The names of what was added for its own sake, and not because something else needs it. */
  names: string[];
}

/** One declaration of the fix that a file of the base can be given. */
interface Addition {
  path: string;
  sort: Declaration["sort"];
  names: string[];
  /** The code whose words it needs. */
  code: string;
  splice: Splice;
}

/**
 * Gives the files of the base the declarations that the fix adds under one of the `wanted` names, and those that they
 * need in turn. No code that was there is changed, except that a function gets its new parameters. `form` says whether
 * the declarations come with their bodies and values.
 */
export async function declare(files: FileVersions[], wanted: Set<string>, form: "text" | "stub"): Promise<Declared> {
  const possible: Addition[] = [];
  for (const file of files) possible.push(...(await additionsTo(file, form)));

  const isDefinition = ({ sort }: Addition) => sort !== "link" && sort !== "preamble";
  const chosen = new Set(possible.filter((one) => isDefinition(one) && one.names.some((name) => wanted.has(name))));
  const names = [...chosen].flatMap((addition) => addition.names).filter((name) => wanted.has(name));
  // A set's iterator also visits what is added on the way.
  for (const addition of chosen) {
    for (const other of possible) if (isNeededBy(other, addition, wanted)) chosen.add(other);
  }

  const texts = new Map<string, string>();
  for (const { path, before } of files) {
    const splices = possible.flatMap((one) => (one.path === path && chosen.has(one) ? one.splice : []));
    if (splices.length > 0) texts.set(path, spliced(before, splices));
  }
  return { texts, names: [...new Set(names)] };
}

const LINK_KEYWORD = /^(import|export|from|as|use|pub|mod|crate|self|super|const|type|static|require)$/;

function isNeededBy(other: Addition, addition: Addition, wanted: Set<string>): boolean {
  const isSameFile = other.path === addition.path;
  if (other.sort === "preamble") return isSameFile;
  const words = new Set(wordsOf(addition.code));
  if (other.sort !== "link") return other.names.some((name) => words.has(name));

  const names = other.names.filter((name) => !LINK_KEYWORD.test(name));
  if (isSameFile) return addition.sort !== "link" && names.some((name) => words.has(name));
  // A package hands on the name, or the whole of the file that has it.
  const stem = /([^/.]+)\.\w+$/.exec(addition.path)?.[1] ?? "";
  const handsOnFile = /\*|^(pub\S* )?mod /.test(other.code.trim()) && names.includes(stem);
  const handsOnName = names.some((name) => wanted.has(name) && addition.names.includes(name));
  return !other.path.endsWith(".go") && addition.sort !== "link" && (handsOnFile || handsOnName);
}

async function additionsTo({ path, before, after }: FileVersions, form: "text" | "stub"): Promise<Addition[]> {
  const grammar = dialectOf(path)?.grammar ?? "";
  if (!DECLARING_GRAMMAR.test(grammar)) return [];
  const read = (text: string) => withGrammar(grammar, text, (root) => declarationsIn(root, grammar, text));
  const old = await read(before);
  const current = await read(after);
  if (!old || !current) return [];
  return additionsAmong(old, current, form, old[0]?.start ?? before.length).map((one) => ({ ...one, path }));
}

/** A new declaration goes after the one that it follows in the fix, or else to `firstPlace`. */
function additionsAmong(
  old: Declaration[],
  current: Declaration[],
  form: "text" | "stub",
  firstPlace: number,
): Omit<Addition, "path">[] {
  const additions: Omit<Addition, "path">[] = [];
  let previous: Declaration | undefined;
  for (const declaration of current) {
    const { sort, names, indent, separator } = declaration;
    const counterpart = old.find(({ key }) => key === declaration.key);
    if (counterpart) {
      additions.push(...changesOf(counterpart, declaration, form));
      previous = counterpart;
      continue;
    }
    const code = declaration[form];
    const place = previous?.end ?? firstPlace;
    const text = previous ? `${separator}\n${indent}${code}` : `${code}${separator}\n${indent}`;
    additions.push({ sort, names, code, splice: { start: place, end: place, text } });
  }
  return additions;
}

/** What can be added to a declaration that the base has too. */
function changesOf(old: Declaration, current: Declaration, form: "text" | "stub"): Omit<Addition, "path">[] {
  const { sort, names, text, parameters } = current;
  if (old.text === text) return [];
  if (sort === "link") {
    const gained = names.filter((name) => !old.names.includes(name));
    return [{ sort, names: gained, code: text, splice: { start: old.start, end: old.end, text } }];
  }
  const [firstMember] = old.members;
  if (firstMember) return additionsAmong(old.members, current.members, form, firstMember.start);
  if (form === "text" || !old.parameters || !parameters || parameters.count <= old.parameters.count) return [];
  const known = wordsOf(old.parameters.text);
  const gained = wordsOf(parameters.text).filter((word) => !known.includes(word));
  const splice = { start: old.parameters.start, end: old.parameters.end, text: parameters.text };
  return [{ sort, names: [...names, ...gained], code: parameters.text, splice }];
}
