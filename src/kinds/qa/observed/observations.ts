import { z } from "zod";
import { groupBy } from "../../../common/grouping.ts";
import { memo } from "../../../common/memo.ts";
import { type Element, elementAt } from "../../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { termsOf } from "../../../repository/code/search/terms.ts";
import { EMPTY_TERMS } from "../empty-terms.ts";
import { type Call, Failure, Place, TestName, type Trace } from "./trace.ts";

/** The only chain of calls by which a test reaches a function that few tests reach, and that its name speaks of. */
const Flow = z.object({
  test: TestName,
  chain: z.array(Place),
  /** How well the function at its end stands for what the test is about. */
  weight: z.number(),
});
export type Flow = z.infer<typeof Flow>;

/** How a call ended, with the chain from that call to the function in which its value or its error arose. */
const Outcome = z.object({
  test: TestName,
  chain: z.array(Place),
  args: z.string().optional(),
  value: z.union([z.string(), z.number()]).optional(),
  error: Failure.optional(),
  /** The error was caught on its way up. */
  isCaught: z.boolean().optional(),
  /** The position in the chain of the function that decides. Those after it do nothing but fail. */
  decider: z.number(),
  /** Functions below the decider that failed with another error, which it may have turned into its own. */
  causes: z.array(Place),
});
export type Outcome = z.infer<typeof Outcome>;

export const Observations = z.object({ flows: z.array(Flow), outcomes: z.array(Outcome) });
export type Observations = z.infer<typeof Observations>;

const MIN_CHAIN = 4;
const MAX_SHARE_OF_TESTS = 0.15;
const FEW_TESTS = 4;
const KEPT_PER_FUNCTION = 3;
/** A function that always fails, for this many callers, is a helper that raises what they decide. */
const HELPER_CALLERS = 2;

/** The outermost function at a place. */
export function unitAt(index: CodeIndex, { path, line }: Place): Element | undefined {
  const file = index.files.get(path);
  return file && elementAt(file, line)?.unit;
}

const keyOf = ({ path, line }: Place) => `${path}:${line}`;
const placeOf = ({ path, line }: Place): Place => ({ path, line });

/** A call with its neighbours. */
interface Frame extends Call {
  caller: Frame | undefined;
  callees: Frame[];
}

/** All cases of one test. */
interface TracedTest {
  test: TestName;
  frames: Frame[];
}

export function observe(traces: Trace[], index: CodeIndex): Observations {
  const cases = groupBy(traces, ({ file, suite, name }) => JSON.stringify([file, suite, name]));
  const tests = [...cases]
    .sort(([a], [b]) => a.localeCompare(b))
    .filter(([, runs]) => runs.every(({ isCut, hasGap }) => !isCut && !hasGap))
    .map(([, runs]): TracedTest => ({ test: TestName.parse(runs[0]), frames: runs.flatMap(framesOf) }));
  return { flows: flowsIn(tests, index), outcomes: outcomesIn(tests) };
}

/** What depends on chance, on the time or on an earlier run is not the same twice. */
export function seenInBoth(first: Observations, second: Observations): Observations {
  const textOf = (seen: Flow | Outcome) => JSON.stringify({ ...seen, weight: undefined });
  const again = new Set([...second.flows, ...second.outcomes].map(textOf));
  return {
    flows: first.flows.filter((flow) => again.has(textOf(flow))),
    outcomes: first.outcomes.filter((outcome) => again.has(textOf(outcome))),
  };
}

function framesOf({ calls }: Trace): Frame[] {
  const frames: Frame[] = [];
  for (const call of calls) {
    const frame: Frame = { ...call, caller: frames[call.parent], callees: [] };
    frame.caller?.callees.push(frame);
    frames.push(frame);
  }
  return frames;
}

function chainTo(frame: Frame): Frame[] {
  const chain: Frame[] = [];
  for (let link: Frame | undefined = frame; link; link = link.caller) chain.unshift(link);
  return chain;
}

function flowsIn(tests: TracedTest[], index: CodeIndex): Flow[] {
  const reaching = new Map<string, { test: TestName; frames: Frame[] }[]>();
  for (const { test, frames: all } of tests)
    for (const [key, frames] of groupBy(all, keyOf)) memo(reaching, key, () => []).push({ test, frames });
  const mostTests = Math.max(FEW_TESTS, MAX_SHARE_OF_TESTS * tests.length);
  return [...reaching.values()]
    .filter(({ length }) => length <= mostTests)
    .flatMap((visits) => {
      const flows = visits.flatMap(({ test, frames }): Flow[] => {
        const [chain = [], ...others] = frames.map((frame) => chainTo(frame).map(placeOf));
        if (chain.length < MIN_CHAIN || others.some((other) => `${other.map(keyOf)}` !== `${chain.map(keyOf)}`))
          return [];
        const { name = "", fullName = "" } = unitAt(index, chain.at(-1) as Place) ?? {};
        const title = new Set(termsOf(`${test.suite ?? ""} ${test.name}`).filter((term) => !EMPTY_TERMS.has(term)));
        if (!termsOf(name).some((term) => title.has(term))) return [];
        const terms = [...new Set(termsOf(fullName))].filter((term) => !EMPTY_TERMS.has(term));
        const shared = terms.filter((term) => title.has(term)).length;
        return [{ test, chain, weight: (shared * shared) / terms.length + 1 / visits.length }];
      });
      return flows.sort((a, b) => b.weight - a.weight).slice(0, KEPT_PER_FUNCTION);
    });
}

function outcomesIn(tests: TracedTest[]): Outcome[] {
  const byFunction = groupBy(
    tests.flatMap(({ frames }) => frames),
    keyOf,
  );
  const roles = new Map<string, "decides" | "helps" | "unknown">();
  for (const [key, frames] of byFunction) {
    const callers = new Set(frames.flatMap(({ caller }) => (caller ? keyOf(caller) : [])));
    if (frames.some(({ hasReturned }) => hasReturned)) roles.set(key, "decides");
    else roles.set(key, callers.size >= HELPER_CALLERS ? "helps" : "unknown");
  }
  const failureAt = (test: TestName, origin: Frame): Outcome | undefined => {
    const chain = chainTo(origin);
    const decider = chain.findLastIndex((frame) => roles.get(keyOf(frame)) !== "helps");
    if (decider < 0 || roles.get(keyOf(chain[decider] as Frame)) === "unknown") return undefined;
    if (!chain.slice(decider, -1).every((frame, step) => passesOn(frame, chain[decider + step + 1] as Frame)))
      return undefined;
    const isCaught = !chain.slice(1).every((frame) => passesOn(frame.caller as Frame, frame));
    const { args, error } = isCaught ? { args: undefined, error: origin.error } : (chain[0] as Frame);
    return { test, chain: chain.map(placeOf), args, error, isCaught, decider, causes: failedBelow(origin) };
  };

  const outcomes = tests.flatMap(({ test, frames }) => {
    const origins = frames.filter((frame) => frame.error && !frame.callees.some((callee) => passesOn(frame, callee)));
    // An error that the origin of another one turned into its own is not the test's subject.
    const failures = origins.filter(
      (frame) => !origins.some((other) => other !== frame && chainTo(frame).includes(other)),
    );
    const entries = frames.filter(({ caller }) => !caller);
    return [...groupBy(entries, keyOf).values()].flatMap((calls) => {
      const failuresOf = (some: Frame[]) =>
        failures.filter((frame) => some.includes(chainTo(frame)[0] as Frame)).map((frame) => failureAt(test, frame));
      const byArguments = [...groupBy(calls, ({ args }) => args)].flatMap(([args, same]) => {
        if (args === undefined) return [];
        return agreed([
          ...failuresOf(same),
          ...same.filter(({ error }) => !error).map((call) => returnedBy(test, call)),
        ]);
      });
      const withoutArguments = failuresOf(calls).map((outcome) => outcome && { ...outcome, args: undefined });
      return byArguments.some(({ error }) => error) ? byArguments : [...byArguments, ...agreed(withoutArguments)];
    });
  });
  const byDecider = groupBy(outcomes, ({ chain, decider }) => keyOf(chain[decider] as Place));
  return [...byDecider.values()].flatMap((same) => same.slice(0, KEPT_PER_FUNCTION));
}

/** The outcome that several calls share, if they do. A question could not tell them apart. */
function agreed(outcomes: (Outcome | undefined)[]): Outcome[] {
  const [first] = outcomes;
  return first && outcomes.every((other) => JSON.stringify(other) === JSON.stringify(first)) ? [first] : [];
}

/** Whether a caller failed with its callee's error, to which it may have added words. */
function passesOn({ error }: Frame, { error: inner }: Frame): boolean {
  return error !== undefined && error.type === inner?.type && error.message.includes(inner.message);
}

function failedBelow({ callees }: Frame): Place[] {
  return callees.filter(({ error }) => error).flatMap((callee) => [placeOf(callee), ...failedBelow(callee)]);
}

/** Follows a returned value down to the function that made it. A value that many could make by chance is not followed. */
function returnedBy(test: TestName, entry: Frame): Outcome | undefined {
  const { value, args } = entry;
  if (value === undefined || (typeof value === "string" ? value.length < 3 : Math.abs(value) < 3)) return undefined;
  let origin = entry;
  for (;;) {
    const [source, other] = origin.callees.filter((callee) => callee.value === value);
    if (other) return undefined;
    if (!source) break;
    origin = source;
  }
  const chain = chainTo(origin).map(placeOf);
  return { test, chain, args, value, decider: chain.length - 1, causes: [] };
}
