import { shellWord } from "../../common/shell-word.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import { reversePatch } from "../../repository/diffs/reverse-patch.ts";
import type { OfficialKey } from "./key.ts";
import { PARSER_NAMES, parserNamed } from "./logs/parsers.ts";
import { fallbackFor, testFilesOf, withTargets } from "./older-rows.ts";
import { withTestsApart } from "./other-shapes.ts";
import type { InstanceRow } from "./row.ts";
import { evalScript, type ScriptParts } from "./script.ts";
import {
  commandFromIds,
  listedFilesOf,
  parserForCommand,
  pytestParserOf,
  pytestTargets,
  type TestCommand,
} from "./test-command.ts";

/** How a row's own set grades it. */
export interface RowGrading extends Pick<OfficialKey, "family" | "rule" | "parser" | "image" | "workdir" | "guarded"> {
  script: string | null;
  fix: string;
  testPatch: string;
  brief: string;
  /** For a task that is made by breaking code that works. */
  bug?: string;
}

const TESTBED = "/testbed";
const CONDA = ["source /opt/miniconda3/bin/activate", "conda activate testbed"];

export const imageOf = (account: string, id: string) =>
  `${account}/sweb.eval.x86_64.${id.toLowerCase().replaceAll("__", "_1776_")}:latest`;

function scriptOf(row: InstanceRow, setup: string[], command: string, more: Partial<ScriptParts> = {}): string {
  return evalScript({ setup, base: row.base_commit ?? "HEAD", testPatch: row.test_patch ?? "", command, ...more });
}

/** The files of listed tests that neither patch touches. */
function untouchedTests(row: InstanceRow): string[] {
  const touched = [row.patch, row.test_patch ?? ""].flatMap((patch) => parseDiff(patch).map(({ path }) => path));
  return listedFilesOf(row).filter((path) => !touched.includes(path));
}

/** A script of ours. `guarded` are the files that it puts back beside those of the test patch. */
function scriptRestoringTests(row: InstanceRow, setup: string[], command: string) {
  const guarded = untouchedTests(row);
  // One command for each, since git puts back none if an id names a file that the commit lacks.
  const restore = guarded.map((path) => `git checkout ${row.base_commit ?? "HEAD"} -- ${shellWord(path)}`);
  return { script: scriptOf(row, [...setup, ...restore], command), ...(guarded.length > 0 && { guarded }) };
}

const isPython = (parser: string) => PARSER_NAMES.includes(parser) && parserNamed(parser).ecosystem === "python";

/** The repositories of SWE-Gym. Its rows have only the classic columns, and its images are under another account. */
const GYM = `bokeh/bokeh conan-io/conan dask/dask facebookresearch/hydra getmoto/moto iterative/dvc modin-project/modin
  pandas-dev/pandas project-monai/monai pydantic/pydantic python/mypy`.split(/\s+/);

function usualImage({ repo, instance_id: id }: InstanceRow): string {
  if (!GYM.includes(repo.toLowerCase())) return imageOf("swebench", id);
  return `xingyaoww/sweb.eval.x86_64.${id.toLowerCase().replaceAll("__", "_s_")}:latest`;
}

function classicGrading(row: InstanceRow, found: TestCommand | undefined) {
  const { parser, command } = found ?? fallbackFor(row);
  const otherImage = row.eval_script ? undefined : row.docker_image || row.image_name;
  const image = row.image || otherImage || usualImage(row);
  const workdir = image.startsWith("mswebench/") ? `/home/${row.repo.split("/").at(-1)}` : TESTBED;
  const enter = `cd ${shellWord(workdir)}`;
  const setup = isPython(parser) ? [...CONDA, enter, "export LANG=C.UTF-8", "python -m pip install -e ."] : [enter];
  const written = command && !row.eval_script ? scriptRestoringTests(row, setup, command) : undefined;
  return {
    family: "swe-bench" as const,
    rule: row.eval_type ?? "pass_and_fail",
    parser,
    script: row.eval_script || null,
    ...written,
    image,
    workdir,
  };
}

/** SWE-bench-Live. Its newer rows hold a parser as Python source, which we do not run. */
function liveGrading(row: InstanceRow) {
  const command = [...row.test_cmds, ...row.print_cmds].join("\n");
  const shortName = row.log_parser
    ?.trim()
    .toLowerCase()
    .replace(/^parse_log_/, "");
  const named = `parse_log_${shortName}`;
  return {
    family: "live" as const,
    rule: "live" as const,
    parser: PARSER_NAMES.includes(named) ? named : (parserForCommand(row, command) ?? "a program in the row"),
    // Its harness never looks at the exit status.
    script: scriptOf(row, [`cd ${TESTBED}`], `${command}\ntrue`, { build: row.rebuild_cmds }),
    image: row.docker_image || imageOf("starryzhang", row.instance_id),
  };
}

/** SWE-rebench V2 has parsers of its own. These read a log as the official ones of the same name do. */
const SAME_IN_V2 = /^parse_log_(pytest|django|gotest|cargo|ant|jest_json|vitest|karma|tap)$/;

function rebenchGrading(
  row: InstanceRow,
  config: NonNullable<InstanceRow["install_config"]>,
  found: TestCommand | undefined,
) {
  const ownCommand = config.test_cmd.join("\n");
  const inferred = ownCommand ? undefined : (found ?? commandFromIds(row));
  const parser = config.log_parser || (inferred?.parser ?? parserForCommand(row, ownCommand) ?? "unknown");
  const image = row.docker_image || row.image_name || null;
  // Only the rows of V2 name their language.
  if (!row.language) {
    const targets = pytestTargets(row, testFilesOf(row.test_patch ?? ""));
    const command = ownCommand ? withTargets(ownCommand, targets) : inferred?.command;
    const setup = ["source /opt/conda/bin/activate", "conda activate testbed", `cd ${TESTBED}`];
    const written = command ? scriptRestoringTests(row, setup, command) : { script: null };
    return { family: "rebench" as const, rule: "pass_and_fail" as const, parser, image, ...written };
  }
  const workdir = `/${row.repo.split("/").at(-1)}`;
  const command = ownCommand || inferred?.command;
  return {
    family: "rebench" as const,
    rule: "all_pass" as const,
    image,
    workdir,
    parser: SAME_IN_V2.test(parser) || !config.log_parser ? parser : `${parser} of SWE-rebench`,
    script: command ? scriptOf(row, [`cd ${shellWord(workdir)}`], `${command}\ntrue`) : null,
    brief: [row.problem_statement, row.interface].filter(Boolean).join("\n\n"),
  };
}

/** Other sets also have an `image_name`, and rows without a test patch. */
function isSmith(row: InstanceRow): boolean {
  if (!row.image_name || row.test_patch) return false;
  return /swe-?smith/i.test(`${row.repo} ${row.image_name}`) || /\.[0-9a-f]{8}(\.|$)/.test(row.repo + row.instance_id);
}

/** In SWE-smith, `patch` is the bug, and the project's own tests show it. */
function smithGrading(row: InstanceRow, found: TestCommand | undefined) {
  const files = listedFilesOf(row);
  // Its first rows name an image as it was called where it was built.
  const image =
    row.image_name?.replace(
      /^swesmith\.[^/]*$/,
      (name) => `jyangballin/${name.replaceAll("__", "_1776_").toLowerCase()}`,
    ) ?? null;
  const pytest = { parser: pytestParserOf(row), command: withTargets("pytest -rA --color=no --tb=no", files) };
  const tests = files.length > 0 ? pytest : (found ?? commandFromIds(row));
  const parser = tests?.parser ?? "unknown";
  const setup = [...(isPython(parser) ? CONDA : []), `cd ${TESTBED}`];
  return {
    family: "smith" as const,
    rule: "pass_and_fail" as const,
    image,
    parser,
    script: tests ? scriptOf(row, setup, tests.command, { base: "HEAD", guarded: untouchedTests(row) }) : null,
    fix: reversePatch(row.patch),
    bug: row.patch,
  };
}

/** `found` is the command that was found in the repository, for a row that has none. */
export function readRow(original: InstanceRow, found?: TestCommand): RowGrading {
  const isBug =
    !original.eval_script && !original.install_config && original.test_cmds.length === 0 && isSmith(original);
  const row = isBug || original.eval_script ? original : withTestsApart(original);
  const usual = { workdir: TESTBED, fix: row.patch, testPatch: row.test_patch ?? "", brief: row.problem_statement };
  if (isBug) return { ...usual, ...smithGrading(row, found) };
  if (row.eval_script) return { ...usual, ...classicGrading(row, undefined) };
  if (row.install_config) return { ...usual, ...rebenchGrading(row, row.install_config, found) };
  if (row.test_cmds.length > 0) return { ...usual, ...liveGrading(row) };
  return { ...usual, ...classicGrading(row, found) };
}
