import { hashData } from "../../common/hash.ts";
import { tryGit } from "../../repository/git.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { TestRun } from "../runners/test-run.ts";
import { withFailingTests } from "./failing-tests.ts";
import { logWithoutPlanted } from "./planted-log.ts";

/** A test that we add, and that must fail. If it does not, the runner's results cannot be trusted. */
export interface PlantedTest {
  file: string;
  name: string;
}

/**
 * The tests' names derive from `seed`, which should depend on the submission so that it cannot know them. The file's
 * own bytes stay as they are.
 */
export function plantIn(file: string, content: Buffer, seed: unknown): { content: Buffer; planted: PlantedTest[] } {
  // Letters could spell a word that the project's filter leaves out, such as "db".
  const stem = `case_${Number.parseInt(hashData([seed, file]).slice(0, 8), 16)}`;
  const { text, names } = withFailingTests(file, content.toString("latin1"), stem);
  return { content: Buffer.from(text, "latin1"), planted: names.map((name) => ({ file, name })) };
}

/** Each entry of `files` lists the paths at which one file may be. */
export async function plantTests(
  editor: TreeEditor,
  treeish: string,
  files: string[][],
  seed: unknown,
): Promise<{ tree: string; planted: PlantedTest[] }> {
  const result = { tree: treeish, planted: [] as PlantedTest[] };
  if (files.length === 0) return result;
  const tree = await editor.read(treeish);
  for (const file of files.flatMap((places) => places.find((path) => tree.has(path)) ?? [])) {
    const bytes = !tree.isLink(file) && (await tree.bytes(file));
    if (!bytes) continue;
    const { content, planted } = plantIn(file, bytes, [treeish, seed]);
    result.tree = await editor.write(result.tree, file, content, tree.isExecutable(file));
    result.planted.push(...planted);
  }
  return result;
}

const EXIT_STATUS_HOOKS = ["func TestMain(", "def pytest_sessionfinish(", "def pytest_unconfigure("];

const SETS_STATUS = /^\+.*(exit|ShutdownHook)/im;

/** Whether the project's tests or a patch can fail a run whose tests all passed. A planted failure would hide that. */
export async function canOverrideExitStatus(editor: TreeEditor, tree: string, patch: Buffer): Promise<boolean> {
  if (SETS_STATUS.test(patch.toString("latin1"))) return true;
  const args = ["grep", "--quiet", "-F", ...EXIT_STATUS_HOOKS.flatMap((text) => ["-e", text]), tree];
  const options = { ...editor.options, env: { ...editor.options.env, GIT_LITERAL_PATHSPECS: "0" } };
  return (await tryGit([...args, "--", "*_test.go", "*conftest.py"], options)).ok;
}

/** Takes the planted tests out of a run's results and its log, and notes those that did not fail. */
export function takeOutPlanted(run: TestRun, planted: PlantedTest[]): TestRun {
  const resultsBefore = run.results.size;
  run.plantedNotFailed = planted.flatMap(({ file, name }) => {
    const results = [...run.results].filter(([id]) => id.includes(name));
    for (const [id] of results) run.results.delete(id);
    const statuses = results.map(([, { status }]) => status);
    const status = statuses.length === 0 ? "did not run" : statuses.find((other) => other !== "failed");
    return status ? { file, status } : [];
  });
  const names = planted.map(({ name }) => name);
  if (run.results.size < resultsBefore) run.log = logWithoutPlanted(run, names);
  return run;
}
