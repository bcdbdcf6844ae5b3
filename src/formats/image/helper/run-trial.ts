import { randomUUID } from "node:crypto";
import { existsSync, lstatSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Ecosystem } from "../../../execution/ecosystems/ecosystem.ts";
import { runTests } from "../../../execution/runners/run-tests.ts";
import type { Runner } from "../../../execution/runners/runner.ts";
import { type Judging, judgingOf, sectionsOf } from "../../../execution/validation/hidden-tests.ts";
import { harvest, type Planted, plantIn } from "../../../execution/validation/planted-tests.ts";
import { Shell } from "../../../execution/workspace/shell.ts";
import { missedTests } from "../../../kinds/fix/judge-tests.ts";
import { settle } from "../../../kinds/fix/second-run.ts";
import { git, gitLine } from "../../../repository/git.ts";
import { Tree } from "../../../repository/trees/tree.ts";
import { scratch } from "../../../system/scratch.ts";
import { type ImageTests, onOneLine, START } from "../layout.ts";
import { type ImageInstall, LIMITS, lastingBox, untrackedIn } from "./set-up.ts";

/**
 * Runs a mined task's tests in its image, with our reporters, and gives a console log that the official `jest_json` parser
 * reads. `kept` are the files of the hidden tests, which are already in place.
 */
export async function runTrial(
  root: string,
  checkout: string,
  { plan, testFiles, files, planted: places, ...expected }: ImageTests,
  kept: string[],
  parts: { ecosystems: Ecosystem[]; runners: Runner[] },
): Promise<string> {
  const saved: ImageInstall = JSON.parse(await readFile(join(root, "installed.json"), "utf8"));
  const { build, folder, ecosystem, made, ...installed } = saved;
  const judging = judgingOf(parts, testFiles, plan.invocations, [ecosystem]);
  await restore(checkout, judging, new Set([...kept, ...made]), files);
  const planted: Planted[] = [];
  for (const file of places.filter((one) => lstatSync(join(checkout, one), { throwIfNoEntry: false })?.isFile())) {
    const made = plantIn(file, await readFile(join(checkout, file)), randomUUID());
    await writeFile(join(checkout, file), made.content);
    planted.push(...made.planted);
  }

  const surroundings = { ...installed, isolation: "process" as const, limits: LIMITS, signal: undefined };
  const shell = new Shell(lastingBox(root, checkout), surroundings);
  const built = build
    ? await shell.exec({ argv: ["/bin/sh", "-c", build], folder, seconds: LIMITS.seconds })
    : undefined;
  const place = Object.assign(shell, {
    tree: await startWith(checkout, [...kept, ...places]),
    placeOf: (folder: string) => ({ folder }),
    setupLog: built?.output ?? "",
    buildFailure: built && built.code !== 0 ? "The build step failed." : undefined,
  });
  const runFiles = async (patience: number, own = plan.files) => {
    const limits = { hangSeconds: patience * plan.hangSeconds, timeoutSeconds: patience * plan.timeoutSeconds };
    return harvest(await runTests(place, parts.runners, { ...plan, ...limits, files: own }), planted);
  };
  const { run } = await settle(expected, await runFiles(1), (own) => runFiles(2, own));
  const isSpoiled = (!expected.toleratesErrors && run.errors.length > 0) || run.unfailed.length > 0;
  // The runner's own output is set off, so that nothing in it passes for a result or a marker.
  const shown = [run.log, ...run.problems()]
    .join("\n")
    .replaceAll(">>>>>", "> >>>>")
    .split(/\r\n?|\n/);
  // The log's reader knows only the listed ids, so each gets its verdict whatever its cases are called in this run.
  const missed = missedTests(expected, run);
  const passes = new Map([...run.results.keys()].map((id) => [id, run.passed(id)]));
  for (const id of [...expected.failToPass, ...expected.passToPass]) passes.set(id, !missed.has(id));
  const results = [...passes].map(([id, passed]) => `[${passed && !isSpoiled ? "PASSED" : "FAILED"}] ${onOneLine(id)}`);
  // Of two ids that become one, the failure must be read last.
  const inOrder = results.sort().reverse();
  return `${[...shown.map((line) => `| ${line}`), ...inOrder].join("\n")}\n`;
}

/** Puts back what judges a submission. The image does not know the real fix, so settings in the files that it changes stay. */
async function restore(checkout: string, judging: Judging, spared: Set<string>, fixed: string[]): Promise<void> {
  const options = { cwd: checkout };
  const start = await Tree.read(START, options);
  const edited = `${await git(["diff", "--name-only", "--no-renames", "-z", START], options)}`.split("\0");
  for (const path of [...edited, ...(await untrackedIn(checkout))].filter((one) => one && !spared.has(one))) {
    const file = join(checkout, path);
    const sections = fixed.includes(path) ? [] : sectionsOf(path, judging.sections);
    if ((start.has(path) ? judging.isJudging : judging.isHook)(path)) {
      await rm(file, { force: true, recursive: true });
      if (start.has(path)) await git(["--literal-pathspecs", "checkout", "--quiet", START, "--", path], options);
    } else if (sections.length > 0 && (start.has(path) || existsSync(file))) {
      const text = await readFile(file, "utf8").catch(() => "");
      const ours = await start.exactText(path);
      const restored = sections.reduce((so, section) => section.restore(so, ours), text);
      if (restored === text) continue;
      await rm(file, { force: true, recursive: true });
      await writeFile(file, restored).catch(() => {});
    }
  }
}

async function startWith(checkout: string, kept: string[]): Promise<Tree> {
  await using work = await scratch();
  const options = { cwd: checkout, env: { GIT_INDEX_FILE: join(work.path, "index") } };
  await git(["read-tree", START], options);
  await git(["update-index", "--add", "--remove", "--", ...kept], options);
  return await Tree.read(await gitLine(["write-tree"], options), { cwd: checkout });
}
