import { groupBy } from "../../../common/grouping.ts";
import type { ListedItem } from "./read-list.ts";
import { ANSWERING, type Asked, isOrdered } from "./sorts.ts";

/** A function that prose names, with the shape of the text since the function before it, and up to the next. */
export interface Mention {
  claim: ListedItem;
  /** One object for each sentence. */
  sentence: { words: string };
  before: string;
  after: string;
}

const CALLS = /(\b(calls|invokes|(goes|delegates|dispatches)( on)? to)|→|->) $/;
const CALLED_BY = /(\b(called|invoked|reached|used) (by|from)|←|<-) $/;
const COORDINATED = /(\b(and|or|while|also|as well as)|[,;])( (in|into|by|from|so does))? $/;
const IN_LIST = /^((,| and|, and| or) |\n)$/;
const NEXT_ITEM = /(^|[^\n])\n$/;
const HANDS_ON = /^ (\w+ )?((forwards|stores|hands|passes) it|reads it into)\b/;
const LEADS_ON = /^(,? (which|and (that|it)|then)\b|\. (It|That|This)\b| (\w+ )?calls\b| →| ->)/;
const STARTS_SENTENCE = /(^|[.!?:] |\n)\W*$/;
const ADDING = /\b(also|too|another|as well)\b/i;
/** What stands before a function that an answer only names by the way. */
const BY_THE_WAY = [/\([^()]*$/, /\b(would|could) (\w+ )?(call|consult|go through|go to|use|reach) $/];
const ABOUT_TEST = /^(the|this) test (?!(goes|passes|runs) through)/i;
const DECIDES =
  /^(,? which|, and (it|that)| is (the (one|function) that|what)|\. (It|That|This))?( \w+ly)? (decides|detects)\b(?! to)/;
const DECIDED_BY = /\b(decid|detect|determined)\w*[^.;\n]{0,40}(\b(is|by|in)|:) $/i;
const YIELDS = /^[^.;\n]*(\. (It|That|This)\b[^.;\n]*)?\b(raises|throws|returns|computes|works (it )?out)\b/;
const YIELDED_BY = /\b(raise[sd]|thrown|arises|comes|computed|worked out)\b[^.;\n]{0,20}\b(by|in|from) $/;

export const asAside = (mention: Mention): Mention => ({ ...mention, claim: { ...mention.claim, isAside: true } });

/** Tells the functions that an answer puts forward from those that it names to explain. */
export function withAsides(mentions: Mention[], asked: Asked): Mention[] {
  if (asked.sort === "outcome") return withOneDecider(mentions, asked);
  const weighed = withinSentences(mentions, asked).map((mention) =>
    isSideCall(mention, asked) ? asAside(mention) : mention,
  );
  const putForward = weighed.filter(({ claim }) => !claim.isAside && !asked.isGiven(claim));
  const answering = new Set(
    putForward.flatMap(({ sentence }) => (ANSWERING[asked.sort]?.test(sentence.words) ? sentence : [])),
  );
  // Once a sentence has answered outright, the others explain it, unless they add to it.
  const adds = ({ sentence, before }: Mention) =>
    ADDING.test(sentence.words) || NEXT_ITEM.test(before) || (isOrdered(asked.sort) && CALLS.test(before));
  const explains = (mention: Mention) => answering.size > 0 && !answering.has(mention.sentence) && !adds(mention);
  return weighed.map((mention) => (explains(mention) ? asAside(mention) : mention));
}

/**
 * Prose tells what the right functions call, and what calls them. Such a neighbour is no entry, unless it stands in a
 * list, starts a sentence, or is said to lead on down a chain.
 */
function isSideCall({ claim, sentence, before, after }: Mention, { sort, isNeighbour }: Asked): boolean {
  if (!isNeighbour(claim) || IN_LIST.test(before) || IN_LIST.test(after) || STARTS_SENTENCE.test(before)) return false;
  if (ANSWERING[sort]?.test(sentence.words) || ADDING.test(sentence.words)) return false;
  return isOrdered(sort) ? !LEADS_ON.test(after) : sort !== "breaks" && !COORDINATED.test(before);
}

/** Where a question is not about calls, a sentence puts one list forward, and its other functions explain that. */
function withinSentences(mentions: Mention[], { sort, isGiven }: Asked): Mention[] {
  const isAboutCalls = isOrdered(sort) || sort === "breaks";
  let withSubject: Mention["sentence"] | undefined;
  let isAside = false;
  return mentions.map((mention) => {
    const { claim, sentence, before, after } = mention;
    const isCall = CALLS.test(before) || (withSubject === sentence && CALLED_BY.test(before));
    const explains = isCall || HANDS_ON.test(after) || (withSubject === sentence && !COORDINATED.test(before));
    const isByTheWay = ABOUT_TEST.test(sentence.words) || BY_THE_WAY.some((words) => words.test(before));
    if (!IN_LIST.test(before)) isAside = isByTheWay || (!isAboutCalls && explains);
    if (!isAside && !isGiven(claim)) withSubject = sentence;
    return isAside ? asAside(mention) : mention;
  });
}

/** One function is asked for, and prose also tells the way to it. */
function withOneDecider(mentions: Mention[], { isGiven }: Asked): Mention[] {
  const decides = ({ before, after }: Mention) => DECIDES.test(after) || DECIDED_BY.test(before);
  if (mentions.some(decides)) return mentions.filter(decides);
  const others = mentions.filter(({ claim }) => !isGiven(claim));
  // A story of calls ends where the matter is decided.
  const deepest = callersFirst(others).at(-1);
  const chosen = others.find(({ before, after }) => YIELDED_BY.test(before) || YIELDS.test(after)) ?? deepest;
  let isAside = true;
  return mentions.map((mention) => {
    if (mention === chosen || !IN_LIST.test(mention.before)) isAside = mention !== chosen;
    return isAside ? asAside(mention) : mention;
  });
}

/** Each function comes where it is first named, but after those that are said to call it. */
export function callersFirst(mentions: Mention[]): Mention[] {
  const nameOf = ({ claim: { path, name, lines } }: Mention) => [lines ? "" : path, name].join();
  const calls = mentions.flatMap((mention, index) => {
    const { sentence, before, after } = mention;
    const last = mentions[index - 1];
    if (!last || (last.sentence !== sentence && !/^\. (It|That|This)\b/.test(before))) return [];
    const isCaller = CALLED_BY.test(before) || (/\bwhich( in turn)? $/.test(before) && after.startsWith(" calls"));
    if (isCaller) return { caller: nameOf(mention), callee: nameOf(last) };
    return CALLS.test(before) ? { caller: nameOf(last), callee: nameOf(mention) } : [];
  });
  const callersOf = groupBy(calls, ({ callee }) => callee);
  const unplaced = groupBy(mentions, nameOf);
  const place = (name: string): Mention[] => {
    const own = unplaced.get(name);
    if (!own) return [];
    unplaced.delete(name);
    return [...(callersOf.get(name) ?? []).flatMap(({ caller }) => place(caller)), ...own];
  };
  return mentions.flatMap((mention) => place(nameOf(mention)));
}
