import { posix } from "node:path";
import { parseJson, textAt, valueAt } from "../../common/json.ts";
import { shellWord } from "../../common/shell-word.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import { isNamedAsTest } from "../../repository/history/test-files.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { InstanceRow } from "./row.ts";

/** How to run a row's tests, where the row does not say. The real fix must pass under it before any patch is graded. */
export interface TestCommand {
  parser: string;
  command: string;
}

type TestLists = Pick<InstanceRow, "FAIL_TO_PASS" | "PASS_TO_PASS">;

const PYTEST_ID = /^([^\s:]+\.\w+)::/;
const PYTEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const UNITTEST_ID = /^\w+ \(([\w.]+?)\.[A-Z_]\w*(?:\.\w+)?\)$/;
const GO_ID = /^((?:Test|Example|Fuzz)\w*)(?:\/|$)/;
const JAVA_ID = /^[\w.]+(#\w+)?$/;
/** More than this would make a command too long or too slow. */
const MOST_NAMED_TESTS = 200;

const idsOf = (row: TestLists) => [...row.FAIL_TO_PASS, ...row.PASS_TO_PASS];
const partsOf = (ids: string[], pattern: RegExp) => [...new Set(ids.flatMap((id) => pattern.exec(id)?.[1] ?? []))];

/** The files that pytest's ids name. Empty for the ids of other runners. */
export function pytestFilesOf(ids: string[]): string[] {
  return partsOf(ids, PYTEST_ID).filter((path) => !/\.([cm]?[jt]sx?|go|rs|java|rb|php)$/.test(path));
}

export function listedFilesOf(row: TestLists): string[] {
  return pytestFilesOf(idsOf(row));
}

export function unittestModulesOf(row: TestLists): string[] {
  return partsOf(idsOf(row), UNITTEST_ID);
}

/** The usual parser ends an id at its first space, so ids with spaces come from the other. */
export function pytestParserOf(row: TestLists): string {
  return idsOf(row).some((id) => PYTEST_ID.test(id) && id.includes(" ")) ? "parse_log_pytest_v2" : "parse_log_pytest";
}

/** The files to give pytest: those of the test patch if they are tests and hold all the listed ones, or else the listed files. */
export function pytestTargets(row: TestLists, patched: string[]): string[] {
  const listed = listedFilesOf(row);
  const isTest = (path: string) =>
    listed.includes(path) || PYTEST_FILE.test(path) || posix.basename(path) === "conftest.py";
  const isEnough = listed.every((path) => patched.includes(path)) && patched.every(isTest);
  return listed.length === 0 || isEnough || mayStartElsewhere(row, patched) ? patched : listed;
}

/** Whether no id names one of the test patch's test files. The ids may then start in another folder than the root. */
export function mayStartElsewhere(row: TestLists, patched: string[]): boolean {
  const listed = listedFilesOf(row);
  const isUnlistedTest = (path: string) => PYTEST_FILE.test(path) && !listed.includes(path);
  return listed.length > 0 && patched.length > 0 && patched.every(isUnlistedTest);
}

function changesFiles({ patch, test_patch }: InstanceRow, pattern: RegExp): boolean {
  return [patch, test_patch ?? ""].some((text) => parseDiff(text).some(({ path }) => pattern.test(path)));
}

/** The command that the form of a row's ids and the language of its patches call for. */
export function commandFromIds(row: InstanceRow): TestCommand | undefined {
  const ids = idsOf(row);
  const files = listedFilesOf(row);
  if (files.length > 0) return { parser: pytestParserOf(row), command: `pytest -rA ${files.map(shellWord).join(" ")}` };
  const modules = unittestModulesOf(row);
  if (modules.length > 0) return { parser: "parse_log_django", command: `python -m unittest -v ${modules.join(" ")}` };

  // A package that does not build may have no listed test, so these commands hide their exit status.
  const names = partsOf(ids, GO_ID);
  if (names.length > 0 && changesFiles(row, /\.go$/)) {
    const only = names.length > MOST_NAMED_TESTS ? "" : ` -run '^(${names.join("|")})$'`;
    return { parser: "parse_log_gotest", command: `go test -v${only} ./...\ntrue` };
  }
  if (changesFiles(row, /\.rs$/))
    return { parser: "parse_log_cargo", command: "cargo test --workspace --no-fail-fast\ntrue" };
  return undefined;
}

/** The parser for a command that a row brings along. */
export function parserForCommand(row: InstanceRow, command: string): string | undefined {
  if (/(^|\s)-rA\b/.test(command) && listedFilesOf(row).length > 0) return pytestParserOf(row);
  if (/\bgo test\b.* -v\b/.test(command) && !command.includes("-json")) return "parse_log_gotest";
  if (/\bcargo test\b/.test(command)) return "parse_log_cargo";
  return undefined;
}

/** Whether the project's manifest may tell the runner, where the ids do not. */
export function mayTellRunner(row: InstanceRow): boolean {
  return changesFiles(row, /\.([cm]?[jt]sx?|vue|svelte|java)$/);
}

const NODE_RUNNERS: Record<string, TestCommand> = {
  vitest: { parser: "parse_log_vitest", command: "npx vitest run --reporter=verbose --no-color" },
  jest: { parser: "parse_log_jest", command: "npx jest --verbose --no-color" },
  mocha: { parser: "parse_log_tap", command: "npx mocha --reporter tap" },
  "node --test": { parser: "parse_log_tap", command: "node --test --test-reporter=tap" },
};

/** The command of the runner that the project at the row's commit uses. */
export async function commandFromRepository(row: InstanceRow, tree: Tree): Promise<TestCommand | undefined> {
  const ids = idsOf(row);
  if (changesFiles(row, /\.java$/)) {
    if (!tree.has("pom.xml")) return { parser: "parse_log_gradle_custom", command: "./gradlew test --continue\ntrue" };
    if (ids.length > MOST_NAMED_TESTS || !ids.every((id) => JAVA_ID.test(id))) return undefined;
    // This parser takes one build for each test.
    const builds = ids.map((id) => `mvn -B test -Dsurefire.failIfNoSpecifiedTests=false -Dtest=${id}`);
    return { parser: "parse_log_maven", command: builds.join("\n") };
  }
  const manifest = parseJson(await tree.text("package.json"));
  const script = textAt(manifest, "scripts.test");
  const names = Object.keys(NODE_RUNNERS);
  const name =
    names.find((one) => script.includes(one)) ?? names.find((one) => valueAt(manifest, `devDependencies.${one}`));
  const runner = name && NODE_RUNNERS[name];
  if (!runner) return undefined;
  // The listed tests may be in any file. Mocha alone finds none outside the folder `test`.
  const isTest = (path: string) => isNamedAsTest(path) || (posix.dirname(path) === "test" && path.endsWith("js"));
  const added = parseDiff(row.test_patch ?? "").flatMap(({ path, status }) => (status === "added" ? path : []));
  const files = name === "mocha" ? [...tree.paths, ...added].filter(isTest) : [];
  return { ...runner, command: [runner.command, ...files.map(shellWord)].join(" ") };
}
