import { textAt } from "../../../common/json.ts";
import { anyOf } from "../../../common/patterns.ts";
import type { TranscriptEvent } from "../../../domain/transcript.ts";
import { commandsIn } from "../../../report/transcript-marks.ts";

/** Of a program that only prints, the last lines are taken for its message. */
const LAST_LINES = 10;

/** What may stand before a program's name: shells, variables, and launchers with their options. */
const LAUNCHERS = anyOf([
  /^(\w+=\S*|-\S*|\d+[sm]?)$/,
  /^((ba|z)?sh|env|time|timeout|xvfb-run|python[\d.]*|coverage|uv|poetry|pdm|hatch|pipenv|npx|bundle|php|run|exec)$/,
]);
const RUNS_TESTS = anyOf([
  /^(pytest|py\.test|unittest|tox|nox|nosetests|jest|vitest|mocha|ava|tap|rspec|phpunit|ctest)( |$)/,
  /^(run_?tests|test_\w+|test)\.(py|sh)( |$)/,
  /^(npm|pnpm|yarn|bun|deno)( \S+){0,3}? (t|test\S*|jest|vitest|mocha)( |$)/,
  /^(go|cargo|dotnet|make|just|rake|mix|swift|mvnw?|gradlew?|manage\.py|django|setup\.py) (\S+ )*?(\S*:)?(tests?|nextest|verify)( |$)/,
  /^node (\S+ )*?(--test|\S*(test\/\S+|\.test\.\w+))( |$)/,
]);

export function lastMessage(events: TranscriptEvent[]): string {
  const said = events.filter(({ type }) => type === "message" || type === "tool-call");
  const last = said.at(-1);
  if (last?.type === "message") return last.text;
  if (last?.type === "tool-call") {
    // What an agent said before any other call tells of its plans, and not of its result.
    if (last.name !== "finish") return "";
    const before = said.at(-2);
    return textAt(last.input, "answer") || (before?.type === "message" ? before.text : "");
  }
  const printed = events.flatMap((event) => (event.type === "stdout" ? event.text : [])).join("");
  return printed.trimEnd().split("\n").slice(-LAST_LINES).join("\n");
}

/** Whether the agent started a test runner. Null if no tool call of its was recorded. */
export function ranTests(events: TranscriptEvent[]): boolean | null {
  const calls = events.filter((event) => event.type === "tool-call");
  if (calls.length === 0) return null;
  return calls.flatMap(({ input }) => commandsIn(input, /^(command|cmd|script|args|argv)$/i)).some(startsRunner);
}

function startsRunner(commandLine: string): boolean {
  return commandLine.split(/[\n;&|()]/).some((command) => {
    const words = command.replace(/["']/g, "").trim().split(/\s+/);
    const nameOf = (word: string) => (word.includes("=") ? word : word.replace(/^.*\//, ""));
    const start = words.findIndex((word) => !LAUNCHERS.test(nameOf(word)));
    if (start < 0) return false;
    const [program = "", ...args] = words.slice(start);
    // A script such as `bin/test`, which is not the shell's own `test`.
    return program.endsWith("/test") || RUNS_TESTS.test([nameOf(program), ...args].join(" "));
  });
}
