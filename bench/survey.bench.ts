import { execFileSync } from "node:child_process";
import { test } from "vitest";
import { folder } from "../test/support/repo.ts";
import { medians, printRatio, repositories, succeed } from "./measure.ts";

const PASSES = [["--first-parent", "--name-only", "--no-renames", "--format=%H"], ["--format=%H%n%B"]];

test.each(repositories)("survey of %s", async (cwd) => {
  const survey = () => succeed(folder(), ["survey", cwd], { REPOTRIAL_CACHE: folder() });
  const bare = () => PASSES.map((args) => execFileSync("git", ["log", ...args], { cwd, maxBuffer: 2 ** 31 }));
  printRatio("survey, and two passes of git log", ...(await medians([survey, bare])));
});
