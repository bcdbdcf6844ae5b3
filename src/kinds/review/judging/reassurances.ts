const END = "(?=[.!]|$)";
/** To say what the code before the change does well is to object to the change. */
const EARLIER = "old|previous|original|former|removed|deleted|existing|other";
/** A word that takes nothing back. */
const WORD = String.raw`(?!(?:only|never|hardly|barely|and|no|${EARLIER})\b)[\w'-]+`;
const SUBJECT = `(?:which|this|it|that|(?:the|this) ${WORD}(?: ${WORD})?)`;
const HARM =
  "bug|issue|problem|crash(?:es)?|panic|deadlock|overflow|(?:\\w+ )?leaks?|race(?: conditions?)?|(?:\\w+ )?injection";
const NONE =
  "(?:i have |there are (?!.*comment))?(?:no|without)|(?:i )?(?:do|did|can|could) ?(?:n?'t|not) (?:see|find) any";
const HERE = "(?: (?:found|here|identified|were generated|(?:with|on|about|in) (?:(?:this|the) change|this|it)))?";
const CUSTOM =
  "the (?:existing|established|project's|surrounding|rest of the) (?:patterns?|conventions?|style|code\\w*)";

/** Phrases that deny, or name a harm or a condition, and yet object to nothing. */
export const REASSURING = new RegExp(
  [
    String.raw`(and )?(${NONE})( (\w+ ){0,2}(issues?|problems?|concerns?|bugs?|objections?|comments?)|thing wrong)\b${HERE}`,
    String.raw`no (further )?(changes?|action) (is |are )?(needed|required|requested)\b${HERE}`,
    String.raw`nothing (to (add|flag|report|change|fix)|wrong|stands out)\b${HERE}`,
    `${SUBJECT} (fixes|prevents|guards against) ((an?|the|this|that) )?(potential |possible )?(${HARM})( (when|if)( ${WORD}){2,5})?${END}`,
    `(this|it|that) no longer (crashes|leaks|hangs)${END}`,
    `${SUBJECT} (correctly|properly) handles( ${WORD}){1,3} (cases?|inputs?|values?)${END}`,
    `${SUBJECT} handles( ${WORD}){1,3} (cases?|inputs?|values?) (well|nicely|cleanly|correctly)${END}`,
    `((this|it|which) )?(follows|and follow|(and )?(is|are) consistent with) ${CUSTOM}${END}`,
    `(good|great|nice) (catch (on|with)|fix for|(job|work) fixing|(test )?coverage (for|of)) (the|this|that)( \\w+){1,3}${END}`,
    `(much|a lot) (better|cleaner|clearer|simpler|more readable) than before${END}`,
    String.raw`(this|that) (is (exactly|just) what (we|i)|was( much)?) needed\b`,
    "(could|can|would) you (please )?(?=explain|clarify|elaborate|tell|say)",
  ]
    .map((phrase) => String.raw`\b${phrase}`)
    .join("|"),
  "gi",
);
