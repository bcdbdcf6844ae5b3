import { expect, test } from "vitest";
import { runTests } from "../src/execution/runners/run-tests.ts";
import { Repotrial } from "../src/index.ts";
import { fix } from "../src/kinds/fix/fix.ts";
import { testsGrader } from "../src/kinds/fix/grader.ts";
import { TreeEditor } from "../src/repository/trees/tree-editor.ts";
import { folder } from "../test/support/repo.ts";
import { median, repositories, withTestSeconds } from "./measure.ts";

const REPEATS = 5;

/** The real fix, and a comment that makes each file that it touches one that was never seen. */
async function attemptAt({ base, key }, { repository, blobs }, number) {
  await using editor = await TreeEditor.open(repository);
  let { tree } = await editor.apply(base, await blobs.get(key.patch));
  for (const path of key.files.filter((one) => /\.(py|[cm]?[jt]sx?|go|rs|java)$/.test(one))) {
    const text = await (await editor.read(tree)).exactText(path);
    tree = await editor.write(tree, path, `${text}${path.endsWith(".py") ? "#" : "//"} ${number}\n`);
  }
  return { patch: await blobs.put(await editor.diff(base, tree)) };
}

/** Called as the grader of the real fix, so that it has all that a grader has. */
async function measure(task, gold, tools) {
  const grade = await testsGrader.grade(task, gold, tools);
  await using editor = await TreeEditor.open(tools.repository);
  await using ready = await tools.testbed.workspace(editor, task.change, task.environment);
  const bare = () => withTestSeconds(() => runTests(ready, tools.testbed.runners, task.key.plan));
  await bare();
  const rounds = [];
  for (let number = 0; number < REPEATS; number++) {
    const submission = await attemptAt(task, tools, number);
    const ours = await withTestSeconds(async () =>
      expect((await testsGrader.grade(task, submission, tools)).score).toBe(1),
    );
    rounds.push([ours.seconds, (await bare()).tests, ours.seconds - ours.tests]);
  }
  const [ours, theirs, outside] = [0, 1, 2].map((at) => median(rounds.map((round) => round[at])));
  const more = `+${(ours - theirs).toFixed(2)} s; ${outside.toFixed(2)} s is outside the test command`;
  console.log(`grading ${task.id}: ${ours.toFixed(2)} s against ${theirs.toFixed(2)} s, ${more}`);
  return grade;
}

test.each(repositories)("grading one attempt on %s", async (repository) => {
  const kinds = [{ ...fix, name: "timed", graders: [{ ...testsGrader, grade: measure }] }];
  using library = new Repotrial({ store: folder(), kinds, settings: { jobs: 1, forge: { type: "none" } } });
  await library.build(repository, { kind: "timed", limit: 1 });
  const [run] = (await library.run("timed", { agents: ["gold"] })).benchmarks[0].runs;
  expect(run.attempts[0]).toMatchObject({ score: 1 });
});
