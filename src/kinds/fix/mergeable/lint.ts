import { shortened } from "../../../common/words.ts";
import type { CheckResult, Finding } from "../../../domain/assessment.ts";
import type { CheckCommand, LinterUse } from "../../../execution/linters/linter.ts";
import { type LintRun, runCheckCommand, runLinter } from "../../../execution/linters/run-linter.ts";
import type { LintSites } from "./lint-sites.ts";
import {
  addedLines,
  applyRules,
  findingAt,
  type Patch,
  REAL_FAILS,
  type Rule,
  removedLines,
  resultOf,
  type TaskUnderCheck,
  without,
} from "./patch.ts";

const NO_FILES = "The patch changes no file that it reads.";

function filesFor({ covers }: Pick<LinterUse, "covers">, { files }: Patch): string[] {
  return files.flatMap(({ path, status }) => (status !== "removed" && covers(path) ? path : []));
}

/** A tool that takes a whole project can also be upset by a file that is gone. */
export function isConcerned(use: LinterUse, patch: Patch): boolean {
  return use.linter.takes === "project"
    ? patch.files.some(({ path }) => use.covers(path))
    : filesFor(use, patch).length > 0;
}

/** Comments that turn the tool off, beyond those that the patch moved. Tests may break the types on purpose. */
function silenced({ linter, covers }: LinterUse): Rule {
  return ({ files }, { isTest }) => {
    const { silencer, role, name } = linter;
    const isSilencing = (text: string) => silencer?.test(text.replace(/(["'`])(?:(?!\1).)*\1/g, "")) ?? false;
    const read = files.filter(({ path }) => covers(path) && !(role === "type checker" && isTest(path)));
    const added = read
      .flatMap((file) => addedLines(file).map((line) => ({ ...line, path: file.path })))
      .filter(({ text }) => isSilencing(text));
    const removed = read.flatMap(removedLines).filter(isSilencing);
    if (added.length <= removed.length) return [];
    const unmoved = without(
      added,
      removed.map((text) => ({ text, line: 0, path: "" })),
      ({ text }) => text.trim(),
    );
    return unmoved.map(({ path, line, text }) => findingAt(path, line, `It silences ${name}: ${shortened(text, 120)}`));
  };
}

/** Those of a patch's findings that the base commit lacks. Lines move, so findings are matched by file and text. */
function addedFindings(use: LinterUse, patch: Patch, findings: Finding[], before: Finding[]): Finding[] {
  const newPaths = new Map(patch.files.map(({ oldPath, path }) => [oldPath, path]));
  const earlier = before.map((finding) => ({ ...finding, path: newPaths.get(finding.path ?? "") ?? finding.path }));
  // A file that was out of format before is not kept in format, or not by this release of the formatter.
  if (use.linter.role === "formatter")
    return findings.filter(({ path }) => !earlier.some((other) => other.path === path));
  const added = new Set(patch.files.flatMap((file) => addedLines(file).map(({ line }) => `${file.path}:${line}`)));
  const isOnAddedLine = ({ path, startLine }: Finding) => Number(added.has(`${path}:${startLine}`));
  const oldLinesFirst = findings.toSorted((a, b) => isOnAddedLine(a) - isOnAddedLine(b));
  return without(oldLinesFirst, earlier, ({ path, text }) => `${path} ${text.replace(/\d+/g, "")}`);
}

/** The base commit and the real change are looked at only where the patch is not clean. */
async function violations(use: LinterUse, patch: Patch, task: TaskUnderCheck, sites: LintSites): Promise<CheckResult> {
  const { name, takes } = use.linter;
  const run = async (treeish: string, files: string[]): Promise<LintRun> => {
    if (files.length === 0 && (takes !== "project" || use.isHook)) return { status: "read", findings: [], message: "" };
    return runLinter(await sites.open(treeish), use, files, sites.seconds);
  };
  const own = await run(patch.treeish, filesFor(use, patch));
  if (own.status === "missing") return resultOf(name, "not-run", "It is not installed in the task's environment.");
  if (own.status === "stopped") return sites.stopped(name, own.message);
  if (own.status === "read" && own.findings.length === 0) return resultOf(name, "passed");

  const oldPaths = [patch, task.real].flatMap(({ files }) => files.map(({ oldPath }) => oldPath));
  const onBase = await run(
    task.base.treeish,
    [...new Set(oldPaths)].filter((path) => use.covers(path) && task.base.tree.has(path)),
  );
  if (onBase.status === "stopped") return sites.stopped(name, onBase.message);
  if (onBase.status !== "read") return resultOf(name, "not-run", onBase.message);
  const added = own.status === "read" ? addedFindings(use, patch, own.findings, onBase.findings) : own.findings;
  if (own.status === "read" && added.length === 0) return resultOf(name, "passed");

  const onReal = await run(task.real.treeish, filesFor(use, task.real));
  if (onReal.status === "stopped") return sites.stopped(name, onReal.message);
  if (onReal.status !== "read") return resultOf(name, "not-run", onReal.message);
  if (addedFindings(use, task.real, onReal.findings, onBase.findings).length > 0)
    return resultOf(name, "not-counted", REAL_FAILS);
  // Without a run that worked, a failure that names no line may be the tool's own.
  if (added.length === 0 && filesFor(use, task.real).length === 0) return resultOf(name, "not-run", own.message);
  return resultOf(name, "failed", own.message, added);
}

/** Fails if the patch adds a violation, or silences the tool. The second needs no run, so it is checked in any case. */
export async function checkLinter(
  use: LinterUse,
  patch: Patch,
  task: TaskUnderCheck,
  sites: LintSites,
): Promise<CheckResult> {
  const { name } = use.linter;
  if (!isConcerned(use, patch)) return resultOf(name, "not-counted", NO_FILES);
  const silencing = await applyRules(name, [silenced(use)], patch, task);
  const obstacle = sites.obstacleTo(use);
  const result = obstacle ? resultOf(name, "not-run", obstacle) : await violations(use, patch, task, sites);
  if (silencing.status !== "failed") return result;
  return { ...silencing, findings: [...silencing.findings, ...result.findings] };
}

export async function checkCommand(
  command: CheckCommand,
  patch: Patch,
  task: TaskUnderCheck,
  sites: LintSites,
): Promise<CheckResult> {
  const { name, line } = command;
  const obstacle = sites.obstacleTo();
  if (obstacle) return resultOf(name, "not-run", obstacle);
  const hasNothingToRead = (one: Patch) => line.includes("{files}") && filesFor(command, one).length === 0;
  if (hasNothingToRead(patch)) return resultOf(name, "not-counted", NO_FILES);
  const run = async (one: Patch) =>
    runCheckCommand(await sites.open(one.treeish), command, filesFor(command, one), sites.seconds);

  const own = await run(patch);
  if (own.status === "read") return resultOf(name, "passed");
  if (own.status === "missing") return resultOf(name, "not-run", own.message);
  if (own.status === "stopped") return sites.stopped(name, own.message);
  const onReal = hasNothingToRead(task.real) ? undefined : await run(task.real);
  if (onReal?.status === "stopped") return sites.stopped(name, onReal.message);
  if (onReal && onReal.status !== "read")
    return resultOf(name, "not-counted", `The real change fails it too. ${onReal.message}`);
  return resultOf(name, "failed", own.message, own.findings);
}
