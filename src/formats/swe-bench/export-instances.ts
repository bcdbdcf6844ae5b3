import { hashData } from "../../common/hash.ts";
import type { Fields } from "../../common/json.ts";
import { shellWord } from "../../common/shell-word.ts";
import { listSome } from "../../common/words.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import type { Blobs } from "../../domain/blobs.ts";
import type { Progress } from "../../domain/progress.ts";
import type { Task } from "../../domain/task.ts";
import { ProvedKey } from "../../kinds/fix/key.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import { obstacleIn } from "../image/environment-of.ts";
import { HELPER, IN_IMAGE, imageTestsOf, onOneLine, START } from "../image/layout.ts";
import { imageOf } from "./families.ts";
import { OFFICIAL, OfficialKey, type Rules } from "./key.ts";
import { plainIds } from "./plain-ids.ts";
import { evalScript } from "./script.ts";

/** An imported row as it came, or the twelve classic fields, whose two lists are JSON text as in the official Python sets. */
export async function instanceOf(task: Task, { origins }: Benchmark, blobs: Blobs, withV5: boolean): Promise<Fields> {
  const { rules, script } = await gradingOf(task, blobs);
  const columns = { eval_script: script, log_parser: rules.parser, eval_type: rules.rule };
  if (task.grader === OFFICIAL) {
    const key = OfficialKey.parse(task.key);
    const row: Fields = JSON.parse(`${await blobs.get(key.row)}`);
    if (task.original) {
      row.problem_statement = task.brief.prompt;
      // The brief that was edited held the interface too.
      if (row.interface && task.original.prompt.endsWith(`${row.interface}`)) row.interface = "";
    }
    return withV5 && script && key.family === "swe-bench" ? { ...row, image: key.image, ...columns } : row;
  }
  const key = ProvedKey.parse(task.key);
  const { commit = task.base, ...recipe } = task.environment?.recipe ?? {};
  const isRunnable = withV5 && !(await obstacleIn(task, blobs));
  const { failToPass, passToPass } = isRunnable ? rules : plainIds(key);
  return {
    instance_id: task.id,
    repo: origins.find(({ id }) => id === task.repository)?.name ?? task.repository,
    base_commit: task.base,
    patch: (await blobs.get(key.patch)).toString(),
    test_patch: (await blobs.get(key.testPatch)).toString(),
    problem_statement: task.brief.prompt,
    hints_text: key.hints ?? "",
    created_at: task.date,
    // Officially the key of an environment: instances with the same version share one.
    version: `env-${hashData(recipe).slice(0, 10)}`,
    FAIL_TO_PASS: JSON.stringify(failToPass),
    PASS_TO_PASS: JSON.stringify(passToPass),
    environment_setup_commit: commit,
    ...(isRunnable && { image: imageOf("swebench", task.id), ...columns }),
  };
}

export async function* exportInstances(
  benchmark: Benchmark,
  blobs: Blobs,
  withV5: boolean,
  progress: Progress,
): AsyncIterable<Fields> {
  const withoutScript: string[] = [];
  for (const task of benchmark.tasks) {
    const row = await instanceOf(task, benchmark, blobs, withV5);
    if (withV5 && !row.eval_script) withoutScript.push(task.id);
    yield row;
  }
  if (withoutScript.length > 0)
    progress({
      type: "note",
      text: `Without the columns of version 5, whose rules would misjudge them: ${listSome(withoutScript)}.`,
    });
}

/**
 * How another harness grades a fix task: a script to run in its image, and the rules for the log. A mined task's ids are
 * our reporters', so its script has the helper in the image print them in the one official form that takes any id.
 */
export async function gradingOf(task: Task, blobs: Blobs): Promise<{ rules: Rules; script: string | null }> {
  if (task.grader === OFFICIAL) {
    const { rule, parser, failToPass, passToPass, script } = OfficialKey.parse(task.key);
    return { rules: { rule, parser, failToPass, passToPass }, script: script && `${await blobs.get(script)}` };
  }
  const key = ProvedKey.parse(task.key);
  const { node, own, checkout } = IN_IMAGE;
  const testPatch = `${await blobs.get(key.testPatch)}`;
  const tests = await imageTestsOf({ base: task.base, key }, blobs);
  const testFiles = parseDiff(testPatch).map(({ path }) => shellWord(path));
  const command = `${[node, `${own}/${HELPER}`, "test", checkout, ...testFiles].join(" ")} <<'TRIAL'\n${JSON.stringify(tests)}\nTRIAL`;
  const failToPass = key.failToPass.map(onOneLine);
  const passToPass = key.passToPass.map(onOneLine);
  return {
    rules: { rule: "pass_and_fail", parser: "parse_log_jest_json", failToPass, passToPass },
    script: evalScript({
      setup: [`cd ${checkout}`],
      base: START,
      testPatch,
      command,
    }),
  };
}
