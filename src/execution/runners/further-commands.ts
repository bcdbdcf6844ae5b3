import { groupBy } from "../../common/grouping.ts";
import { anyNameOf } from "../patterns.ts";
import type { Invocation } from "./runner.ts";

/** These variables and options change what a run prints or measures, and not what it tests. */
const COSMETIC_VARIABLE = anyNameOf({
  printing: /CI|(FORCE|NO)_COLOR|NODE_NO_WARNINGS/,
  coverage: /NODE_V8_COVERAGE|COVERAGE\w*/,
  reports: /JEST_JUNIT\w*|MOCHA_FILE/,
});
const COSMETIC_OPTION = /^--(verbose|silent|quiet|no-colors?|no-coverage|no-cache|no-warnings|passWithNoTests)(=|$)/;

type CommandShape = Pick<Invocation, "runner" | "program" | "args" | "variables"> & { folder?: string };

/** Equal for two commands that run a file in the same way. */
export function commandKey({ runner, folder = "", program, args, variables }: CommandShape): string {
  const names = Object.keys(variables).filter((name) => !COSMETIC_VARIABLE.test(name));
  const options = args.filter((arg) => !COSMETIC_OPTION.test(arg)).flatMap((arg) => arg.split("="));
  return JSON.stringify([runner, folder, program, options.sort(), names.sort().map((name) => [name, variables[name]])]);
}

/**
 * The commands of a test script other than `first`, numbered from 2. Those of the same runner come first. A script that
 * runs its tests in only one way has none.
 */
export function furtherCommands(first: Invocation, scripted: Invocation[]): Invocation[] {
  const byRunner = scripted.toSorted((a, b) => Number(b.runner === first.runner) - Number(a.runner === first.runner));
  const groups = groupBy(byRunner, commandKey);
  if (groups.size < 2) return [];
  groups.delete(commandKey(first));
  return [...groups.values()].flatMap((alike, index) => {
    const include = [...new Set(alike.flatMap((invocation) => invocation.include))];
    return alike[0] ? { ...alike[0], include, command: index + 2 } : [];
  });
}
