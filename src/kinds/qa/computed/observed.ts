import { memo } from "../../../common/memo.ts";
import { seeded } from "../../../common/random.ts";
import { Fault } from "../../../domain/errors.ts";
import { isInScope } from "../../../execution/validation/tested-changes.ts";
import type { Element } from "../../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { withoutPaths } from "../../../settings/settings.ts";
import type { Source } from "../../kind.ts";
import type { ExpectedResult } from "../key.ts";
import { type Flow, type Observations, type Outcome, unitAt } from "../observed/observations.ts";
import type { Place, TestName } from "../observed/trace.ts";
import { traceStep } from "../observed/trace-step.ts";
import { GENERIC_ERRORS, isWorthAsking } from "./deliberate-errors.ts";
import { CONSTRUCTS, type ExactQuestion, mention, NESTED } from "./exact.ts";

const MIN_STEPS = 2;
const MAX_STEPS = 5;
const MAX_TEXT_LENGTH = 120;

/** What the tests show when they run. It is empty, and the user is told why, if they cannot be run. */
export async function observations(source: Source, index: CodeIndex): Promise<Observations> {
  const none = { flows: [], outcomes: [] };
  if (source.isDryRun) {
    source.note("A dry run runs no tests, so it leaves out the questions that come from tracing them.");
    return none;
  }
  const { tests, proof, environment, paths } = source.settings;
  const settings = { tests, proof, environment: withoutPaths(environment), paths };
  const tag = source.history.changes.at(-1)?.tag;
  const input = { change: source.head.commit, date: source.head.date, tag, settings };
  const [result = none] = await source.work(traceStep, [input], "Tracing the tests");
  const problem = result instanceof Fault ? result.message : "problem" in result && result.problem;
  if (problem) source.note(`The tests could not be traced, so all questions come from reading the code. ${problem}`);
  if (result instanceof Fault) return none;
  const outcomes: Outcome[] = [];
  for (const outcome of result.outcomes) if (await isWorthAsking(index, outcome)) outcomes.push(outcome);
  return { flows: result.flows, outcomes };
}

/** Questions on the functions through which a tested behaviour passes. */
export function flows(index: CodeIndex, seen: Observations, { settings }: Source): ExactQuestion[] {
  const ofFlow = (flow: Flow) =>
    ranked(flowQuestion(index, flow), flow.weight - Number(flow.chain.length > MAX_STEPS + 2));
  // The way to an error comes last, since running the test prints it.
  const ofError = (outcome: Outcome) => ranked(errorFlowQuestion(index, outcome), -2);
  return inOrder([...seen.flows.flatMap(ofFlow), ...seen.outcomes.flatMap(ofError)], settings);
}

/** Questions on what a call returns or raises, and on the function that decides it. */
export function outcomes(index: CodeIndex, seen: Observations, { settings, head }: Source): ExactQuestion[] {
  const years = [new Date(head.date), new Date()].map((date) => `${date.getUTCFullYear()}`);
  const isTimeless = ({ value, error, args = "" }: Outcome) =>
    years.every((year) => args.includes(year) || !`${value} ${error?.message}`.includes(year));
  const questions = seen.outcomes
    .filter(isTimeless)
    .flatMap((outcome) => ranked(outcomeQuestion(index, outcome), outcome.error ? 2 : 0));
  return inOrder(questions, settings);
}

interface Ranked {
  exact: ExactQuestion;
  weight: number;
}

const ranked = (exact: ExactQuestion | undefined, weight: number): Ranked[] => (exact ? [{ exact, weight }] : []);

/** The weightiest first, by and large. Each test file's best question comes before any file's second. */
function inOrder(questions: Ranked[], { paths, qa: { seed } }: Source["settings"]): ExactQuestion[] {
  const rankOf = ({ exact, weight }: Ranked) =>
    weight + Math.min(exact.depth, 4) / 2 + seeded([seed, exact.question])();
  const taken = new Map<string | undefined, number[]>();
  return questions
    .filter(({ exact }) => exact.wanted.some(({ file }) => isInScope(file.path, paths)))
    .sort((a, b) => rankOf(b) - rankOf(a))
    .map(({ exact }, position) => ({ exact, turn: memo(taken, exact.test?.file, () => []).push(position) }))
    .sort((a, b) => a.turn - b.turn)
    .map(({ exact }) => exact);
}

function testText({ file, suite, name }: TestName): string {
  const title = /\s/.test(name) || suite ? `"${[suite, name].filter(Boolean).join(" > ")}"` : `\`${name}\``;
  return `the test ${title} in ${file}`;
}

/** The function that starts at a place, unless it lies inside another, as a decorator's wrapper does. */
function functionAt(index: CodeIndex, place: Place): Element | undefined {
  const unit = unitAt(index, place);
  return unit && place.line <= unit.definition.line ? unit : undefined;
}

const unitsAt = (index: CodeIndex, places: Place[]) => places.flatMap((place) => unitAt(index, place) ?? []);

/** The language calls these without their being named, so an answer may well pass over them. */
const isImplicit = ({ name, definition }: Element) =>
  /^__(?!init__)\w+__$/.test(name) || definition.role === "property";

/** The last functions of a chain, with the one before them. Undefined if they have no one order. */
function stepsOf(index: CodeIndex, chain: Place[]): { start: Element; steps: Element[] } | undefined {
  const functions = chain.flatMap((place) => functionAt(index, place) ?? []).filter((unit) => !isImplicit(unit));
  const [start, ...steps] = functions.slice(-MAX_STEPS - 1);
  if (!start || steps.length < MIN_STEPS) return undefined;
  if ([start, ...steps].some((unit) => functions.indexOf(unit) !== functions.lastIndexOf(unit))) return undefined;
  // The tracer of JavaScript does not see the constructor that calls its base's.
  const isBaseConstructor = (unit: Element) =>
    unit.name === "constructor" &&
    unit.parent !== undefined &&
    index.graph.hierarchyOf(unit).descendantsOf(unit.parent).sure.length > 0;
  return steps.some(isBaseConstructor) ? undefined : { start, steps };
}

function flowQuestion(index: CodeIndex, { test, chain }: Flow): ExactQuestion | undefined {
  const target = functionAt(index, chain.at(-1) as Place);
  const { start, steps } = stepsOf(index, chain.slice(0, -1)) ?? {};
  if (!target || !start || !steps || isImplicit(target) || [start, ...steps].includes(target)) return undefined;
  const question = `How does the code carry out the behaviour that ${testText(test)} checks? Follow it from ${mention(start)} down to ${mention(target)}: through which functions does the call really pass in that case? ${CONSTRUCTS} ${NESTED}`;
  const optional = unitsAt(index, chain);
  return { type: "flow", question, wanted: steps, given: [start, target], optional, test, depth: steps.length + 1 };
}

function errorFlowQuestion(index: CodeIndex, outcome: Outcome): ExactQuestion | undefined {
  const { test, chain, error, decider, causes } = outcome;
  const { start, steps } = stepsOf(index, chain.slice(0, decider + 1)) ?? {};
  if (!error || !start || !steps || steps.at(-1) !== unitAt(index, chain[decider] as Place)) return undefined;
  if (!isQuotable(error.message)) return undefined;
  const kind = GENERIC_ERRORS.includes(error.type) ? "the error" : `\`${error.type}\`, with the message`;
  const question = `In the case that ${testText(test)} sets up, a call of ${mention(start)} runs into ${kind} "${error.message.replace(/\.$/, "")}". How does it get there? Through which functions does the call really pass, down to and including the one that detects the problem? ${CONSTRUCTS} ${NESTED}`;
  const optional = unitsAt(index, [...chain, ...causes]);
  return { type: "flow", question, wanted: steps, given: [start], optional, test, depth: steps.length };
}

function outcomeQuestion(index: CodeIndex, outcome: Outcome): ExactQuestion | undefined {
  const { test, chain, args, error, isCaught, causes } = outcome;
  const entry = functionAt(index, chain[0] as Place);
  const decider = unitAt(index, chain[outcome.decider] as Place);
  const result = resultOf(outcome);
  if (!entry || !decider || entry === decider || !result) return undefined;
  const hasArguments = args !== undefined && args !== "" && args.length <= MAX_TEXT_LENGTH && !args.includes("`");
  const setting = `In the case that ${testText(test)} sets up`;
  const which = "which function detects the problem (and not a helper that only builds or raises the error)?";
  let question: string;
  if (isCaught)
    question = `${setting}, an error arises during a call of ${mention(entry)}, and is handled before it reaches the test. Which error is it at the point where it arises, and ${which}`;
  else if (hasArguments)
    question = `${setting}, what does \`${entry.fullName}(${args})\` in ${entry.file.path} return or raise, and which function decides that? That is the one that works out the value or detects the problem, and not one that only passes it on.`;
  else if (error && args === undefined)
    question = `${setting}, a call of ${mention(entry)} fails. With which error, and ${which}`;
  else if (error && args === "") question = `${setting}, ${mention(entry)} fails. With which error, and ${which}`;
  else return undefined;
  // Each function that hands on a value has a say in it.
  const optional = unitsAt(index, error ? [...chain.slice(outcome.decider), ...causes] : chain);
  const depth = outcome.decider;
  return {
    type: "outcome",
    question: `${question} ${NESTED}`,
    wanted: [decider],
    given: [entry],
    optional,
    result,
    test,
    depth,
  };
}

/** An error of no special type is known only by its message. */
function resultOf({ value, error }: Outcome): ExpectedResult | undefined {
  if (error && !GENERIC_ERRORS.includes(error.type))
    return /^\w+$/.test(error.type) ? { is: "error-type", text: error.type } : undefined;
  if (error) return isQuotable(error.message) ? { is: "error-message", text: error.message } : undefined;
  return isQuotable(`${value}`) && !/["'`]/.test(`${value}`) ? { is: "value", text: `${value}` } : undefined;
}

/** Whether a text can be written in only one way, on one line, and says nothing of the machine that it was made on. */
function isQuotable(text: string): boolean {
  const isPlain = /^[^\s\\](?:[^\p{C}\\]*[^\s\\])?$/u.test(text) && !/\p{C}/u.test(text);
  return isPlain && text.length <= MAX_TEXT_LENGTH && !/\/(tmp|work|home|var|private)\/|\b0x[0-9a-f]{6}/.test(text);
}
