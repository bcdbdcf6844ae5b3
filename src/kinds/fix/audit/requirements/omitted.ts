import { plainWords } from "../../../../common/phrases.ts";
import { termsOf } from "../../../../repository/code/search/terms.ts";
import { splitBrief, withoutRequirements } from "../../new-names.ts";
import { statesNoResult } from "../thin.ts";
import { withoutLayout } from "./read-tests.ts";
import { type SubjectRequirement, stemOf, type TestRequirement, type ValueRequirement } from "./requirements.ts";
import { type Cause, wordsOf } from "./values.ts";

/** A shorter value could stand in a brief by chance. */
const MIN_VALUE_LENGTH = 4;

const TERMS_OF_ANY_TEST = new Set(
  termsOf(
    "test assert expect equal self def func const let return result true false none nil err fix issue py js ts go",
  ),
);

const keyOf = ({ type, text }: Cause) => `${type} ${text}`;

/** The requirements that a brief does not state. */
export function omittedFrom(brief: string, requirements: TestRequirement[]): TestRequirement[] {
  const phrases = plainWords(brief);
  const names = new Set(brief.match(/[\w$]+/g));
  const words = new Set(wordsOf(brief));
  const code = withoutLayout(brief);
  const statesResult = !statesNoResult(splitBrief(brief).text);
  // An example that was copied from a test does not make the test's subject a part of what is asked for.
  const topic = new Set(termsOf(withoutRequirements(brief)).filter((term) => !TERMS_OF_ANY_TEST.has(term)));

  const isOnTopic = ({ code }: SubjectRequirement) => termsOf(code).some((term) => topic.has(term));
  const onTopic = requirements.filter((requirement) => requirement.type === "test").filter(isOnTopic);
  const askedFor = new Set(onTopic.flatMap(({ uses }) => uses));
  // Other words alone prove nothing: the test may be another case of the same behaviour, or reach it another way.
  const testsAnotherPart = ({ uses }: SubjectRequirement) =>
    uses.length > 0 && !uses.some((name) => askedFor.has(name));
  // If it shares no word with any test, the brief may be in another language, or in its users' words.
  const sharesVocabulary = onTopic.length > 0;

  const hasText = (text: string) => text.trim().length >= MIN_VALUE_LENGTH && brief.includes(text.trim());
  const isShown = ({ expectation: { holder, strings } }: ValueRequirement) =>
    code.includes(withoutLayout(holder)) || (strings.length > 0 && strings.filter(Boolean).every(hasText));
  const shown = requirements.filter((requirement) => requirement.type === "value").filter(isShown);
  const shownCauses = new Set(shown.flatMap(({ causes }) => causes.map(keyOf)));
  const isSettled = (cause: Cause) => {
    if (shownCauses.has(keyOf(cause))) return true;
    if (cause.type === "result") return statesResult;
    if (cause.type === "word") return words.has(cause.text);
    if (cause.type === "exception" || cause.type === "number") return names.has(cause.text);
    return (
      cause.type === "format" &&
      cause.text.split("…").every((piece) => /\S/.test(piece) && brief.includes(piece.trim()))
    );
  };

  return requirements.filter((requirement) => {
    if (requirement.type === "value") return !requirement.causes.every(isSettled);
    if (requirement.type === "test") return sharesVocabulary && testsAnotherPart(requirement);
    const { type, text } = requirement;
    if (type === "name") return !names.has(text);
    return !phrases.includes(plainWords(type === "file" ? stemOf(text) : text));
  });
}
