import { groupBy } from "../../common/memo.ts";
import type { Invocation } from "./runner.ts";

/** They change what a run prints or measures, and not what it tests. */
const COSMETIC_VARIABLE =
  /^(CI|(FORCE|NO)_COLOR|NODE_V8_COVERAGE|NODE_NO_WARNINGS|COVERAGE\w*|JEST_JUNIT\w*|MOCHA_FILE)$/;
const COSMETIC_OPTION = /^--(verbose|silent|quiet|no-colors?|no-coverage|no-cache|no-warnings|passWithNoTests)(=|$)/;

type Way = Pick<Invocation, "runner" | "program" | "args" | "variables"> & { folder?: string };

/** Equal for two commands that run a file in the same way. */
export function wayOf({ runner, folder = "", program, args, variables }: Way): string {
  const names = Object.keys(variables).filter((name) => !COSMETIC_VARIABLE.test(name));
  const options = args.filter((arg) => !COSMETIC_OPTION.test(arg)).flatMap((arg) => arg.split("="));
  return JSON.stringify([runner, folder, program, options.sort(), names.sort().map((name) => [name, variables[name]])]);
}

/**
 * The commands of a test script that run beside the `first`, numbered from 2, those of its runner first.
 * A script that runs its tests in only one way has none.
 */
export function furtherCommands(first: Invocation, scripted: Invocation[]): Invocation[] {
  const byRunner = scripted.toSorted((a, b) => Number(b.runner === first.runner) - Number(a.runner === first.runner));
  const ways = groupBy(byRunner, wayOf);
  if (ways.size < 2) return [];
  ways.delete(wayOf(first));
  return [...ways.values()].flatMap((alike, index) => {
    const include = [...new Set(alike.flatMap((one) => one.include))];
    return alike[0] ? { ...alike[0], include, command: index + 2 } : [];
  });
}
