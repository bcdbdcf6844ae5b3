import { commandPrefixOf } from "../../execution/runners/test-ids.ts";
import { GENERATED } from "../../execution/runners/titles.ts";
import type { ProvedKey } from "../../kinds/fix/key.ts";

type Lists = Pick<ProvedKey, "failToPass" | "passToPass">;

/**
 * A task's lists for a harness that runs the tests once without our helper, and looks each id up in the log. It would
 * find neither a function that is listed as a whole nor a test of a further command, so those are left out. They stay
 * where no fail-to-pass test would be left, since any patch would then resolve the task.
 */
export function plainIds({ failToPass, passToPass, generated = {} }: Lists & Pick<ProvedKey, "generated">): Lists {
  const isFunction = (id: string) => Object.hasOwn(generated, id) && id.includes(GENERATED);
  const isPlain = (id: string) => !isFunction(id) && commandPrefixOf(id) === "";
  return {
    failToPass: failToPass.some(isPlain) ? failToPass.filter(isPlain) : failToPass,
    passToPass: passToPass.filter(isPlain),
  };
}
