import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { named } from "../../../core/named.ts";
import { judgingFiles } from "../../../execution/proof/hidden-tests.ts";
import { runTests } from "../../../execution/runners/run-tests.ts";
import type { Runner } from "../../../execution/runners/runner.ts";
import { Shell } from "../../../execution/shell.ts";
import { git } from "../../../repository/git.ts";
import { globMatcher } from "../../../repository/history/test-files.ts";
import { Tree } from "../../../repository/trees/tree.ts";
import { onOneLine, START, type Trial } from "../layout.ts";
import { type Installed, LIMITS, lastingBox } from "./set-up.ts";

/**
 * Runs a mined task's tests in its image, with our reporters, and gives a console log that the official `jest_json` parser
 * reads. `kept` are the files of the hidden tests, which are already in place.
 */
export async function runTrial(
  root: string,
  checkout: string,
  trial: Trial,
  kept: string[],
  runners: Runner[],
): Promise<string> {
  const { plan, testFiles, toleratesErrors } = trial;
  const { build, ...installed }: Installed = JSON.parse(await readFile(join(root, "installed.json"), "utf8"));
  const options = { cwd: checkout };
  const list = async (...args: string[]) => `${await git(args, options)}`.split("\0").filter(Boolean);
  const start = await Tree.read(START, options);
  const [isHook, isJudging] = [globMatcher(plan.invocation.hooks), judgingFiles(testFiles, plan.invocation)];
  const changed = [
    ...(await list("diff", "--name-only", "--no-renames", "-z", START)),
    ...(await list("ls-files", "-z", "--others", "--exclude-standard")),
  ];
  for (const path of changed.filter((one) => (start.has(one) ? isJudging : isHook)(one) && !kept.includes(one))) {
    await rm(join(checkout, path), { force: true, recursive: true });
    if (start.has(path)) await git(["--literal-pathspecs", "checkout", "--quiet", START, "--", path], options);
  }

  const shell = new Shell(lastingBox(root, checkout), {
    ...installed,
    isolation: "process",
    limits: LIMITS,
    signal: undefined,
  });
  const built = build ? await shell.exec({ argv: ["/bin/sh", "-c", build], seconds: LIMITS.seconds }) : undefined;
  const place = Object.assign(shell, {
    tree: { paths: [...new Set([...start.paths, ...kept])] },
    setupLog: built?.output ?? "",
    buildFailure: built && built.code !== 0 ? "The build step failed." : undefined,
  });
  const run = await runTests(place, named(runners, plan.invocation.runner, "runner"), plan);
  const isSpoiled = !toleratesErrors && run.errors.length > 0;
  // The runner's own output is set off, so that nothing in it passes for a result or a marker.
  const shown = [run.log, ...run.problems()]
    .join("\n")
    .replaceAll(">>>>>", "> >>>>")
    .split(/\r\n?|\n/);
  const results = [...run.results.keys()].map(
    (id) => `[${run.passed(id) && !isSpoiled ? "PASSED" : "FAILED"}] ${onOneLine(id)}`,
  );
  // Of two ids that become one, the failure must be read last.
  const inOrder = results.length > 0 ? results.sort().reverse() : ["[FAILED] the run"];
  return `${[...shown.map((line) => `| ${line}`), ...inOrder].join("\n")}\n`;
}
