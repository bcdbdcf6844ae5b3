import { randomUUID } from "node:crypto";
import { existsSync, lstatSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Ecosystem } from "../../../execution/ecosystems/ecosystem.ts";
import { runTests } from "../../../execution/runners/run-tests.ts";
import type { Runner } from "../../../execution/runners/runner.ts";
import { type GradingFiles, gradingFilesOf, sectionsOf } from "../../../execution/validation/hidden-tests.ts";
import { type PlantedTest, plantIn, takeOutPlanted } from "../../../execution/validation/planted-tests.ts";
import { Shell } from "../../../execution/workspace/shell.ts";
import { missedTests } from "../../../kinds/fix/judge-tests.ts";
import { isGenuineFailure, judgeWithRetry } from "../../../kinds/fix/second-run.ts";
import { git, gitLine } from "../../../repository/git.ts";
import { Tree } from "../../../repository/trees/tree.ts";
import { scratch } from "../../../system/scratch.ts";
import { type ImageTests, onOneLine, START } from "../layout.ts";
import { type ImageInstall, LIMITS, persistentBox, untrackedIn } from "./set-up.ts";

/**
 * Runs a mined task's tests in its image, with our reporters, and gives a console log that the official `jest_json` parser
 * reads. `hiddenTestFiles` are the files of the hidden tests, which are already in place.
 */
export async function runImageTests(
  root: string,
  checkout: string,
  { plan, testFiles, files, planted: plantFiles, firstFiles, ...expected }: ImageTests,
  hiddenTestFiles: string[],
  parts: { ecosystems: Ecosystem[]; runners: Runner[] },
): Promise<string> {
  const saved: ImageInstall = JSON.parse(await readFile(join(root, "installed.json"), "utf8"));
  const { build, folder, ecosystem, made, ...installed } = saved;
  const judging = gradingFilesOf(parts, testFiles, plan.invocations, [ecosystem]);
  await restore(checkout, judging, new Set([...hiddenTestFiles, ...made]), files);
  const planted: PlantedTest[] = [];
  for (const file of plantFiles) {
    const path = join(checkout, file);
    if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    const edited = plantIn(file, await readFile(path), randomUUID());
    await writeFile(path, edited.content);
    planted.push(...edited.planted);
  }

  const surroundings = { ...installed, isolation: "process" as const, limits: LIMITS, signal: undefined };
  const shell = new Shell(persistentBox(root, checkout), surroundings);
  const built = build
    ? await shell.exec({ argv: ["/bin/sh", "-c", build], folder, seconds: LIMITS.seconds })
    : undefined;
  const place = Object.assign(shell, {
    tree: await startTreeWith(checkout, [...hiddenTestFiles, ...plantFiles]),
    placeOf: (folder: string) => ({ folder }),
    setupLog: built?.output ?? "",
    buildFailure: built && built.code !== 0 ? "The build step failed." : undefined,
  });
  const runFiles = async (timeFactor: number, files = plan.files) => {
    const limits = { hangSeconds: timeFactor * plan.hangSeconds, timeoutSeconds: timeFactor * plan.timeoutSeconds };
    return takeOutPlanted(await runTests(place, parts.runners, { ...plan, ...limits, files }), planted);
  };
  const alone = firstFiles && (await runFiles(1, firstFiles));
  const first = alone && isGenuineFailure(expected, alone) ? alone : await runFiles(1);
  const { run } = await judgeWithRetry(expected, first, (files) => runFiles(2, files));
  const isInvalid = (!expected.toleratesErrors && run.errors.length > 0) || run.plantedNotFailed.length > 0;
  // The runner's own output gets a prefix, so that nothing in it is read as a result or a marker.
  const shown = [run.log, ...run.problems()]
    .join("\n")
    .replaceAll(">>>>>", "> >>>>")
    .split(/\r\n?|\n/);
  // The log's reader knows only the listed ids, so each gets its verdict whatever its cases are called in this run.
  const missed = missedTests(expected, run);
  const passes = new Map([...run.results.keys()].map((id) => [id, run.passed(id)]));
  for (const id of [...expected.failToPass, ...expected.passToPass]) passes.set(id, !missed.has(id));
  const results = [...passes].map(([id, passed]) => `[${passed && !isInvalid ? "PASSED" : "FAILED"}] ${onOneLine(id)}`);
  // Of two ids that become one, the failure must be read last.
  const inOrder = results.sort().reverse();
  return `${[...shown.map((line) => `| ${line}`), ...inOrder].join("\n")}\n`;
}

/** Puts back the files and settings that grading depends on. The image does not know the real fix, so settings stay in the `fixed` files. */
async function restore(checkout: string, judging: GradingFiles, skipped: Set<string>, fixed: string[]): Promise<void> {
  const options = { cwd: checkout };
  const start = await Tree.read(START, options);
  const edited = `${await git(["diff", "--name-only", "--no-renames", "-z", START], options)}`.split("\0");
  for (const path of [...edited, ...(await untrackedIn(checkout))].filter((one) => one && !skipped.has(one))) {
    const file = join(checkout, path);
    const sections = fixed.includes(path) ? [] : sectionsOf(path, judging.sections);
    const affectsGrading = start.has(path) ? judging.isJudging(path) : judging.isHook(path);
    if (affectsGrading) {
      await rm(file, { force: true, recursive: true });
      if (start.has(path)) await git(["--literal-pathspecs", "checkout", "--quiet", START, "--", path], options);
    } else if (sections.length > 0 && (start.has(path) || existsSync(file))) {
      const text = await readFile(file, "utf8").catch(() => "");
      const original = await start.exactText(path);
      const restored = sections.reduce((current, section) => section.restore(current, original), text);
      if (restored === text) continue;
      await rm(file, { force: true, recursive: true });
      await writeFile(file, restored).catch(() => {});
    }
  }
}

async function startTreeWith(checkout: string, hiddenTestFiles: string[]): Promise<Tree> {
  await using work = await scratch();
  const options = { cwd: checkout, env: { GIT_INDEX_FILE: join(work.path, "index") } };
  await git(["read-tree", START], options);
  await git(["update-index", "--add", "--remove", "--", ...hiddenTestFiles], options);
  return await Tree.read(await gitLine(["write-tree"], options), { cwd: checkout });
}
