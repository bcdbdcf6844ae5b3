import { groupBy } from "../../../../common/grouping.ts";

import { count, listSome } from "../../../../common/words.ts";
import type { TaskRepair } from "../../../auditing.ts";
import type { FixKey, FixSubmission } from "../../key.ts";
import { REQUIREMENTS_HEADING, withoutRequirements } from "../../new-names.ts";
import { isImported } from "../origin.ts";
import { exampleOf } from "./example.ts";
import { leaveOutTests } from "./leave-out.ts";
import { omittedFrom } from "./omitted.ts";
import type { TestBlock } from "./read-tests.ts";
import {
  type NamedRequirement,
  readRequirements,
  type TestRequirement,
  type ValueRequirement,
} from "./requirements.ts";

export const STATES_REQUIREMENTS = "brief:requirements";
export const LEAVES_OUT_TESTS = "tests-left-out";

/** With more than this, a brief would be the hidden tests. */
const MAX_EXAMPLES_LINES = 80;

/** Makes a task fair: the brief states what the tests need, and a test whose needs cannot be stated is left out. */
export const stateRequirements: TaskRepair<FixKey, FixSubmission> = {
  name: "requirements",
  version: 2,
  fixes: ["unfair"],
  isFor: (task) => !isImported(task),

  async run(task, tools) {
    const prompt = withoutRequirements(task.brief.prompt);
    const found = await readRequirements(task, tools);
    const fewer = leaveOutTests(task.key, prompt, found, withRequirements(prompt, found.requirements).unstated);
    const requirements = fewer
      ? (await readRequirements({ ...task, key: fewer.key }, tools)).requirements
      : found.requirements;
    const { text, stated } = withRequirements(fewer?.prompt ?? prompt, requirements);
    if (!fewer && stated === 0) return null;

    const tags = tagsAfterStating(task.tags, stated);
    const notes = stated > 0 ? [`The brief states ${count(stated, "requirement")} of the tests.`] : [];
    if (fewer) {
      tags.push(LEAVES_OUT_TESTS);
      notes.push(`Left out, since the brief does not ask for what they need: ${listSome(fewer.names)}.`);
    }
    return { brief: { prompt: text }, tags, note: notes.join(" "), ...(fewer && { key: fewer.key }) };
  },
};

export function tagsAfterStating(tags: string[], stated: number): string[] {
  const others = tags.filter((tag) => tag !== STATES_REQUIREMENTS);
  return stated > 0 ? [...others, STATES_REQUIREMENTS] : others;
}

/** Adds what the brief omits. `unstated` are the tests whose values could not be shown. */
export function withRequirements(
  prompt: string,
  requirements: TestRequirement[],
): { text: string; stated: number; unstated: TestBlock[] } {
  const items: string[] = [];
  const current = () => (items.length > 0 ? `${prompt}${REQUIREMENTS_HEADING}${items.join("\n")}\n` : prompt);
  const omittedValues = () =>
    omittedFrom(current(), requirements).filter((requirement) => requirement.type === "value");

  let lines = 0;
  for (const place of groupBy(omittedValues(), placeOf).keys()) {
    // An earlier example may have settled this one.
    const [first, ...more] = withNewCauses(omittedValues().filter((value) => placeOf(value) === place));
    const example = first && exampleOf([first, ...more]);
    if (!example || lines + example.split("\n").length > MAX_EXAMPLES_LINES) continue;
    lines += example.split("\n").length;
    items.push(`- ${introductionOf(first)}\n\n${fenced(example)}\n`);
  }
  for (const requirement of omittedFrom(current(), requirements))
    if (requirement.type !== "value" && requirement.type !== "test") items.push(`- ${sentenceOf(requirement)}`);
  const unstated = omittedValues().flatMap(({ expectation }) => expectation.test ?? []);
  return { text: current(), stated: items.length, unstated };
}

const placeOf = ({ expectation, versions }: ValueRequirement) => expectation.test ?? versions;

/** Of several values with the same causes, the first is shown and the others stay hidden. */
function withNewCauses(values: ValueRequirement[]): ValueRequirement[] {
  const seen = new Set<string>();
  return values.filter(({ causes }) => {
    const { size } = seen;
    for (const { type, text } of causes) seen.add(`${type} ${text}`);
    return seen.size > size;
  });
}

function introductionOf({ expectation: { test }, versions: { file, before } }: ValueRequirement): string {
  if (!test) return `The cases of ${file.path} now include:`;
  const isOld = before.blocks.some(({ name }) => name === test.name);
  return isOld ? `In ${file.path}, \`${test.name}\` now expects:` : "This must hold:";
}

function sentenceOf({ type, text }: NamedRequirement): string {
  if (type === "name") return `The name \`${text}\` must exist.`;
  if (type === "file") return `The file \`${text}\` must exist.`;
  const isWord = !text.includes(" ");
  return isWord ? `Use the exact spelling \`${text}\`.` : `A message or an output must have the words "${text}".`;
}

function fenced(code: string): string {
  const longest = Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${code}\n${fence}`;
}
