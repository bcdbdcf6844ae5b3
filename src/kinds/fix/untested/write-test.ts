import { basename } from "node:path";
import { runInternalTask } from "../../../agents/loop/internal-task.ts";
import { clipped } from "../../../agents/loop/tools.ts";
import { listSome } from "../../../common/words.ts";
import { Fault } from "../../../domain/errors.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import { workingEnvironment } from "../../../execution/validation/working-environment.ts";
import { transcriptText } from "../../../report/transcript-text.ts";
import { mixedFiles } from "../../../repository/history/inline-tests.ts";
import { testFileMatcher } from "../../../repository/history/test-files.ts";
import { Repository } from "../../../repository/repository.ts";
import { watchEdits } from "../../../repository/trees/snapshot.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { fill, quoted } from "../../../settings/prompts.ts";
import type { Proved, Tools } from "../../kind.ts";
import type { FixCandidate } from "../candidate.ts";
import type { ProvedKey } from "../key.ts";
import { briefOf, makeTask } from "../proof/make-task.ts";

/** Nobody has ever run these tests, so they get more runs than a project's own. */
const MIN_REPEATS = 3;
const READS_CODE = /\bgetsource|\b__code__\b|\bco_(code|consts|names)\b|\bdis\.dis\b|\binclude_(str|bytes)!/;
const READS_FILE = /\b(open|read_?(text|bytes|to_string)|read(File|String|AllLines|AllBytes)\w*)\(|\b(grep|cat) /i;

/** Has a model write the tests that a fix came without. They are then proved like any others. */
export async function withWrittenTest(
  candidate: FixCandidate,
  writer: NonNullable<FixCandidate["writer"]>,
  tools: Tools,
): Promise<Proved<ProvedKey>> {
  const { repository, testbed, indexes } = tools;
  const { change, base, paths, settings } = candidate;
  const trees = { base: await repository.tree(base), fixed: await repository.tree(change) };
  const brief = await briefOf(candidate, trees);
  const environment = await workingEnvironment(candidate, tools);
  if (environment instanceof Fault) {
    const reason = environment.code === "no-runner" ? "no-runner" : "install-failed";
    throw new Drop(reason, environment.message, { log: environment.log, cure: environment.next });
  }

  await using editor = await TreeEditor.open(repository);
  await using workspace = await testbed.workspace(editor, change, environment, { before: base });
  const edits = await watchEdits(editor, change, workspace.box.host("repo"));
  const proof = { ...settings.proof, repeats: Math.max(MIN_REPEATS, settings.proof.repeats) };
  const { value, events } = await runInternalTask({
    workspace,
    model: await tools.model(writer.model),
    code: () => indexes.open(editor.options, change),
    prompt: fill(writer.prompt, {
      brief: quoted("brief", brief.text),
      diff: quoted("diff", clipped(`${await editor.diff(base, change)}`)),
    }),
    answer: "What the tests check, in a sentence.",
    async check() {
      const { tree, tests, others } = await withTests(editor, candidate, await edits());
      const ignored = others.length > 0 ? ` These are no test files, and were left out: ${listSome(others)}.` : "";
      if (tests.length === 0) return { problem: `No test was written.${ignored}` };
      if (readsSource(`${await editor.diff(change, tree)}`, paths))
        return { problem: "The tests read the source. They must call the code, so that any right fix passes." };
      const tested = { ...candidate, paths: [...new Set([...paths, ...tests])], settings: { ...settings, proof } };
      try {
        // The new tree is only in the editor's store, through which the repository's objects can be seen too.
        return { value: await makeTask(tested, tools, { repository: new Repository(editor.gitDir), tree }) };
      } catch (error) {
        if (!(error instanceof Drop)) throw error;
        return { problem: `${error.message}${ignored}\n${error.log}` };
      }
    },
  });
  if (value) return value;
  const message = "The model wrote no test that fails without the fix and passes with it on every run.";
  throw new Drop("no-test-written", message, { log: transcriptText(events) });
}

/** The change with those of the edits that are to tests. */
async function withTests(editor: TreeEditor, { change, settings }: FixCandidate, edits: Buffer) {
  const applied = await editor.apply(change, edits);
  const edited = "tree" in applied ? applied.tree : change;
  const changed = (await editor.differences(change, edited)).flatMap(({ path, status }) =>
    status === "removed" ? [] : path,
  );
  const isTest = testFileMatcher(settings.tests);
  const mixed = await mixedFiles(await editor.read(change), await editor.read(edited), changed);
  const tests = changed.filter((path) => isTest(path) || mixed[path] === "tests");
  const tree = await editor.graft(change, edited, (path) => tests.includes(path));
  return { tree, tests, others: changed.filter((path) => !tests.includes(path)) };
}

/** Whether the tests read the source's text. Such a test would fail every other correct fix. */
export function readsSource(diff: string, changed: string[]): boolean {
  const lines = diff.match(/^\+(?!\+\+ ).*/gm) ?? [];
  const code = lines.filter(
    (line) => !/\b(import|require)\b(?!\.)|\bfrom\s+["']|^\+\s*(#|\/\/)/.test(line) || READS_FILE.test(line),
  );
  const namesSource = code.some(
    (line) => /\w\.__file__/.test(line) || changed.some((path) => line.includes(basename(path))),
  );
  return lines.some((line) => READS_CODE.test(line)) || (namesSource && code.some((line) => READS_FILE.test(line)));
}
