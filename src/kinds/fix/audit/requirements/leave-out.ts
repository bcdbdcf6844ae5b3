import { MOST_LISTED } from "../../../../execution/validation/needs.ts";
import { type FixKey, ProvedKey } from "../../key.ts";
import { splitBrief, withoutNewNames } from "../../new-names.ts";
import { namesIn } from "../cleaning/how.ts";
import { omittedFrom } from "./omitted.ts";
import { blockAround, blocksOfTest, type TestBlock } from "./read-tests.ts";
import { isCompiled, type TestRequirement } from "./requirements.ts";
import type { TestVersions } from "./values.ts";

const REASON = "needs what the brief does not ask for";

/**
 * Takes tests out of the key: the `unstated` ones, those on a subject that the brief does not mention, and those of a
 * private name that the fix brings. Undefined if there are none, or if no test of the change would be left to show the
 * fix. An untouched test does not show it, since it may fail only because its file does not load.
 */
export function leaveOutTests(
  key: FixKey,
  prompt: string,
  { requirements, testFiles }: { requirements: TestRequirement[]; testFiles: TestVersions[] },
  unstated: TestBlock[],
): { key: ProvedKey; prompt: string; names: string[] } | undefined {
  const proved = ProvedKey.safeParse(key).data;
  if (!proved) return undefined;
  const testsAmong = (some: TestRequirement[]) =>
    some.flatMap((requirement) => (requirement.type === "test" ? requirement.test : []));
  const unfair = [...unstated, ...testsAmong(omittedFrom(prompt, requirements))];
  const blocks = testFiles.flatMap(({ after }) => after.blocks);
  const isAmong = (tests: TestBlock[]) => (id: string) => blocksOfTest(id, blocks).some((test) => tests.includes(test));
  const leavesProof = (tests: TestBlock[]) =>
    proved.failToPass.filter((id) => !isAmong(tests)(id)).some(isAmong(testsAmong(requirements)));

  const usersByName = privateNames(requirements, testFiles, prompt);
  const withPrivate = [...unfair, ...[...usersByName.values()].flat()];
  const dropsPrivate = leavesProof(withPrivate);
  const tests = dropsPrivate ? withPrivate : unfair;
  const isLeftOut = isAmong(tests);
  const ids = proved.failToPass.filter(isLeftOut);
  if (ids.length === 0 || !leavesProof(tests)) return undefined;

  // A function is judged as a whole, so its cases that passed before the fix go too. A full list would lift a bound.
  const room = Math.max(0, MOST_LISTED - 1 - proved.leftOut.length);
  const generated = Object.entries(proved.generated ?? {}).filter(([name]) => !isLeftOut(name));
  const declaresPrivate = (line: string) =>
    dropsPrivate && namesIn(line.replace(/\(.*/, "")).some((name) => usersByName.has(name));
  return {
    key: {
      ...key,
      ...proved,
      failToPass: proved.failToPass.filter((id) => !isLeftOut(id)),
      passToPass: proved.passToPass.filter((id) => !isLeftOut(id)),
      leftOut: [...proved.leftOut, ...ids.slice(0, room).map((id) => ({ id, reason: REASON }))],
      ...(proved.generated && { generated: Object.fromEntries(generated) }),
    },
    prompt: withoutNewNames(prompt, (line) => !line.includes("properties or options:") && declaresPrivate(line)),
    names: [...new Set(tests.map(({ name }) => name))],
  };
}

/** The private names that the fix brings, each with the tests that use it. A name that any other code needs is not among them. */
function privateNames(
  requirements: TestRequirement[],
  testFiles: TestVersions[],
  prompt: string,
): Map<string, TestBlock[]> {
  const asked = new Set(namesIn(splitBrief(prompt).text));
  const usersByName = new Map<string, TestBlock[]>();
  for (const { type, text: name } of requirements) {
    if (type !== "name" || !/^_[^_]/.test(name) || asked.has(name)) continue;
    const users = testFiles.flatMap(({ file, after }) =>
      file.after.text.split("\n").flatMap((line, index) => {
        if (!namesIn(line).includes(name)) return [];
        return [isCompiled(file) ? undefined : blockAround(after.blocks, { first: index + 1, last: index + 1 })];
      }),
    );
    if (users.every((user) => user !== undefined)) usersByName.set(name, users);
  }
  return usersByName;
}
