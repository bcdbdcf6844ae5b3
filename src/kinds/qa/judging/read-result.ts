import type { ExpectedResult } from "../key.ts";
import { deniedIn, shapeOf } from "./denials.ts";

/** A line that gives the result, or heads it. */
export const RESULT_LINE = /^[ \t#*_>`-]*result[*_`]*(?::[*_]*|[ \t]*$)[ \t]*(.*)$/gim;
const CONTEXT = 60;
const FOUND = "\u{FFFC}";
const ERROR_TYPE = /\b[A-Z]\w*(?:Error|Exception)\b/;
const LITERAL = /-?\d(?:[\d.]*\d)?|[Tt]rue|[Ff]alse|None|null|nil|undefined|"[^"\n]*"|'[^'\n]*'/.source;
const TERM = new RegExp(
  `\`[^\`\\n]+\`|\\b\\w+\\([^()\\n]*\\)|(?<![\\w:])(?:${LITERAL})(?!\\w)|${ERROR_TYPE.source}|${FOUND}`,
  "g",
);
const VALUE = new RegExp(`^\`?(?:${LITERAL})\`?$`);

const YIELDS =
  /(\b(return(s|ing)?|rais(es?|ing)|throw(s|ing)?|fails with|gives|yields|evaluates to|(result|error|arises) is|specifically|namely)( (an?|the))?( (value|string|number|integer|error|exception))?:?| =) \**$/i;
const RAISES = /\b(raises|throws)( an?)? \**$/;
const IS_YIELDED = /^\** (\w+ )?is (raised|thrown|returned)\b/;
/** What follows a term that only leads up to the result. */
const LEADS_UP = /^( subclass| of\b|( ?[-+*/×] ?§)+ =)/;

/** A value or an error that an answer names. */
interface Named {
  isRight: boolean;
  isError: boolean;
  /** The answer says that it is returned or raised. */
  isYielded: boolean;
  /** It is another function than the one asked about that yields it. */
  isInner: boolean;
}

/**
 * Whether an answer gives the result: first after its last `Result:`, or else as what its prose says is returned or
 * raised. `subject` is the name of the function that is asked about.
 */
export function statesResult(expected: ExpectedResult, answer: string, subject = ""): boolean {
  const marked = [...answer.matchAll(RESULT_LINE)].at(-1);
  const said = marked ? markedResult(answer, marked) : answer;
  const named = namedIn(withPlaceholder(expected, said), marked !== undefined, subject);
  const isRight = (some: Named[]) => some.some((one) => one.isRight);
  // An error that is caught on the way leaves the call free to return something.
  const yielded = named.filter(
    (one) => one.isYielded && (marked || expected.is === "value" || one.isError || one.isRight),
  );
  if (expected.is === "error-message" || yielded.length === 0) return isRight(named);
  if (marked) return isRight(yielded.slice(0, 1));
  const outer = yielded.filter(({ isInner }) => !isInner);
  return isRight(expected.is === "value" && outer.length > 0 ? outer : yielded);
}

/** The paragraph that starts at the marker, or under it. */
function markedResult(answer: string, marked: RegExpExecArray): string {
  const rest = `${marked[1]}${answer.slice(marked.index + marked[0].length)}`.replace(/^```\w*$/gm, "");
  return rest.trim().split(/\n\s*\n|\banswer[*_]*:/i, 1)[0] as string;
}

function namedIn(text: string, isMarked: boolean, subject: string): Named[] {
  const { shape, terms } = shapeOf(text, TERM);
  const denied = deniedIn(shape);
  const isResult = (term = "") => term.includes(FOUND) || ERROR_TYPE.test(term) || VALUE.test(term);
  return terms.flatMap(({ match: [term], at }, index) => {
    const before = shape.slice(Math.max(0, at - CONTEXT), at);
    const after = shape.slice(at + 1, at + CONTEXT);
    const isRaised = RAISES.test(before) && /^`[\w.]+`$/.test(term);
    if (denied.has(at) || !(isResult(term) || isRaised) || LEADS_UP.test(after)) return [];
    // Of several guesses, none is an answer.
    const isGuess =
      (/^\)?(,? or| ?[|/]) ?§/.test(after) && isResult(terms[index + 1]?.match[0])) || /\bor \W*$/.test(before);
    const isRight = term.includes(FOUND) && !isGuess;
    const isMessage = /^`?["'].* /.test(term);
    const opens = isMarked && /^[^\w§]*(an? )?$/.test(before) && (isRight || !isMessage);
    const doer = /§ (then )?\w+ \**$/.test(before) ? terms[index - 1]?.match[0] : undefined;
    return {
      isRight,
      isError: isRaised || ERROR_TYPE.test(term),
      isYielded: opens || YIELDS.test(before) || IS_YIELDED.test(after),
      isInner: doer !== undefined && !doer.split(/\W+/).includes(subject),
    };
  });
}

/** The text with a mark wherever it has the result, since a message may itself hold a "not" or a full stop. */
function withPlaceholder({ is, text }: ExpectedResult, answer: string): string {
  const said = answer.replaceAll(FOUND, "");
  const escaped = (part: string) => part.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  if (is === "error-type") return said.replace(new RegExp(`\\b${escaped(text)}\\b`, "g"), FOUND);
  if (is === "error-message") {
    const plain = (part: string) => part.replace(/["'`\\*“”‘’]/g, "").replace(/[ \t]+/g, " ");
    const message = escaped(plain(text).replace(/\.$/, ""));
    return plain(said).replace(new RegExp(`${message}(?!\\w)`, "gi"), FOUND);
  }
  // A value stands between quotes, or as a word by itself.
  const value = /^-?\d{4,}$/.test(text) ? text.replace(/\B(?=(\d{3})+$)/g, "[,_]?") : escaped(text);
  const quoted = `(?<=["'\`])${value}(?=["'\`])`;
  const alone = `(?<=^|[\\s(*])${value}(?=[.,;*)]*(?:\\s|$))`;
  const outsideQuotes = (_: string, literal: string | undefined, bare: string | undefined) =>
    bare === undefined ? (literal as string).replace(new RegExp(quoted, "g"), FOUND) : FOUND;
  return said.replace(new RegExp(`("[^"\\n]*"|\`[^\`\\n]*\`|(?<!\\w)'[^'\\n]*')|(${alone})`, "gm"), outsideQuotes);
}
