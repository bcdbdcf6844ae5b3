import { PATH, RANGE } from "./citations.ts";
import { deniedIn, dismissedIn, shapeOf, type Term, unrelatedIn } from "./denials.ts";
import { asAside, callersFirst, type Mention, withAsides } from "./mentions.ts";
import { CODE_LIKE, type ListedItem, NAME, nameParts, placeOf } from "./read-list.ts";
import { type Asked, isOrdered, setsAsideHandingOn } from "./sorts.ts";

const MAX_TERMS = 2000;
const CONTEXT = 200;

const PLACE = `${PATH}(?:[:#]${RANGE})?`;
const CALL = String.raw`\([^()\n]{0,120}\)`;
const PLAIN = String.raw`(?<![\p{L}\p{N}_$])(?=[\w$]*(?:[a-z][A-Z]|_|(?:\.|::)[A-Za-z_#]|\())${NAME}`;
const LOCATED = String.raw`(?:,? (?:in|at) (?<beside>${PLACE})| ?\((?:in |at )?(?<within>${PLACE})(?:, [\d, –-]+)?\))`;
const TERM = new RegExp(
  [
    String.raw`(?<entry>${PLACE}(?:::${NAME}(?:\(\))?)?)`,
    String.raw`(?:\x60(?<code>[^\x60\n]+)\x60(?:\(\))?|"(?<quoted>[^"\n]*)"|(?<plain>${PLAIN})(?:${CALL})?)${LOCATED}?`,
  ].join("|"),
  "gu",
);
const NAME_IN_CODE = new RegExp(`^(?:(?:async|await|def|class|func|function|new|return|type) )*(${NAME})`, "u");
const CONSTRUCTOR = /^(__init__|constructor|new)$/;

/** A word that looks like any other, but stands where a name would: in a chain, or before a place. */
const AS_NAME = new RegExp(
  [
    String.raw`(?<=(?:calls|→|->) )[a-z]+(?![\w(/]|\.\w)`,
    String.raw`(?<![\w./\x60])[A-Za-z]+(?= (?:calls|→|->) | (?:in |\()(${PLACE}))`,
    String.raw`(?<=\b(?:[Tt]he|[Ii]ts|[Ww]hose) )constructor\b`,
  ].join("|"),
  "gu",
);
/** English words of grammar, which name a function only if they are marked as code. */
const NO_NAME = new Set(
  [
    "a an the it its that this these those which each every all any some both either neither no none",
    "is are was were be been has have had do does did can may must will would",
    "and or but if when while as so not then also first only never turn",
    "to into of in on at by for from with",
  ].flatMap((words) => words.split(" ")),
);
/** What makes a name the start of a longer word, such as an event's `data:end` or a command's `run-all`. */
const GOES_ON = /^[:/-][\p{L}*$<{]/u;
const SENTENCE_END = /(?<=[.!?] |\n)/;
const DEFINED_IN = /\b(defined|declared|registered) in $/;

/** The functions and places that some prose affirms. Those of a chain stand in the order of the calls. */
export function readProse(text: string, asked: Asked): ListedItem[] {
  const isName = (word: string, place: string | undefined) =>
    word === "constructor" || (place ? asked.isDefinedAt(word, placeOf(place)) : asked.isAnswerable([word]));
  const ticked = withoutNeedlessTicks(text).replace(AS_NAME, (word, place) =>
    !NO_NAME.has(word) && isName(word, place) ? `\`${word}\`` : word,
  );
  const { shape, terms } = shapeOf(ticked, TERM);
  const dismissed = dismissedIn(shape, setsAsideHandingOn(asked.sort));
  const denied = new Set([...deniedIn(shape), ...unrelatedIn(shape), ...dismissed]);
  const all = readTerms(shape, terms.slice(0, MAX_TERMS)).map((term) => resolved(term, asked));
  const affirmed = withFullNames(all.filter(({ at }) => !denied.has(at)));

  const isNamed = ({ claim, isEntry }: ReadTerm) => claim.name && (isEntry || asked.isAnswerable(claim.name));
  const named = affirmed.filter(isNamed);
  const mentions = named.map(({ claim, at, sentence }, index): Mention => {
    const before = shape.slice((named[index - 1]?.at ?? -1) + 1, at).slice(-CONTEXT);
    const after = shape.slice(at + 1, named[index + 1]?.at).slice(0, CONTEXT);
    return { claim, sentence, before, after };
  });
  const dismissedNames = new Set(all.flatMap(({ at, claim }) => (dismissed.has(at) && claim.name?.at(-1)) || []));
  const weighed = withAsides(mentions, asked).map((mention) =>
    dismissedNames.has(mention.claim.name?.at(-1) ?? "") ? asAside(mention) : mention,
  );

  // Variables, types and lines may still give a definition, or stand for a function.
  const others = affirmed.filter((term) => !isNamed(term));
  const defining = others.find(({ at, claim }) => claim.path && DEFINED_IN.test(shape.slice(0, at).slice(-CONTEXT)));
  return [
    ...(isOrdered(asked.sort) ? callersFirst(weighed) : weighed).map(({ claim }) => claim),
    ...others.map((term) => ({ ...term.claim, isAside: true, isDefining: term === defining })),
  ];
}

/** Frees places and chains from their backticks, so that they are read as the rest is. */
function withoutNeedlessTicks(text: string): string {
  const isPlace = new RegExp(`^${PLACE}(::|$)`, "u");
  return text.replace(/`([^`\n]+)`/g, (span, code: string) => {
    if (isPlace.test(code)) return code;
    return span.replace(/ (→|->|←|<-) /g, "` $1 `");
  });
}

interface ReadTerm {
  claim: ListedItem;
  /** Its place in the shape. */
  at: number;
  sentence: Mention["sentence"];
  /** It is written as a list's entry is. */
  isEntry: boolean;
}

function claimOf({ match }: Term): ListedItem {
  const { entry, code, quoted, plain, beside, within } = match.groups ?? {};
  if (entry) return placeOf(entry);
  const isName = quoted !== undefined && CODE_LIKE.test(quoted) && !quoted.includes(" ");
  const text = code ?? plain ?? (isName ? quoted : "");
  const [start = "", written] = NAME_IN_CODE.exec(text) ?? [];
  const name =
    written && !GOES_ON.test(text.slice(start.length)) && nameParts(written.replace(/^(self|this|cls)\./, ""));
  const place = beside ?? within;
  return { ...(place && placeOf(place)), ...(name && { name }) };
}

/** A term with no place of its own is near those of its sentence, or else near the last before it. */
function readTerms(shape: string, terms: Term[]): ReadTerm[] {
  const unread = terms.toReversed();
  let near: ListedItem[] = [];
  return shape.split(SENTENCE_END).flatMap((words) => {
    const sentence = { words };
    const own = [...words.matchAll(/§/g)].flatMap(() => unread.pop() ?? []);
    const read = own.map((term) => ({ term, claim: claimOf(term) }));
    const places = read.flatMap(({ claim: { path, lines } }) => (path ? { path, lines } : []));
    near = places.length > 0 ? places : near.slice(-1);
    return read.map(({ term: { at, match }, claim }) => ({
      claim: claim.path ? claim : { ...claim, near },
      at,
      sentence,
      isEntry: match.groups?.entry !== undefined,
    }));
  });
}

/** "The constructor" names no function unless the lines beside it show which. */
function resolved(term: ReadTerm, asked: Asked): ReadTerm {
  const { name, ...place } = term.claim;
  if (!name || term.isEntry) return term;
  return { ...term, claim: asked.resolve(term.claim) ?? (name.join() === "constructor" ? place : term.claim) };
}

/** Prose that has named `Client.send` goes on with `send`, and means a constructor by its class. */
function withFullNames(all: ReadTerm[]): ReadTerm[] {
  const fuller = new Map<string, ListedItem>();
  for (const { claim } of all) {
    const { name = [], path } = claim;
    const short = CONSTRUCTOR.test(name.at(-1) ?? "") ? name.at(-2) : undefined;
    if (name.length < 2 && !path) continue;
    for (const part of [name.at(-1), short]) if (part && !fuller.has(part)) fuller.set(part, claim);
  }
  return all.map((one) => {
    const { name = [], path } = one.claim;
    const full = name.length === 1 && !path && fuller.get(name[0] as string);
    return full ? { ...one, claim: { ...full, near: one.claim.near } } : one;
  });
}
