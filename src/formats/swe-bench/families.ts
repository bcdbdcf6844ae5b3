import { shellWord } from "../../core/words.ts";
import { reversePatch } from "../../repository/diffs/reverse-patch.ts";
import type { OfficialKey } from "./key.ts";
import { fallbackFor, testFilesOf } from "./older-rows.ts";
import type { InstanceRow } from "./row.ts";
import { evalScript, type ScriptParts } from "./script.ts";

/** How a row's own set grades it. */
export interface Reading extends Pick<OfficialKey, "family" | "rule" | "parser" | "image" | "workdir"> {
  script: string | null;
  fix: string;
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

function classic(row: InstanceRow) {
  const { parser, command } = fallbackFor(row);
  const setup = [...CONDA, `cd ${TESTBED}`, "export LANG=C.UTF-8", "python -m pip install -e ."];
  return {
    family: "swe-bench" as const,
    rule: row.eval_type ?? "pass_and_fail",
    parser,
    script: row.eval_script || (command ? scriptOf(row, setup, command) : null),
    image: row.image || imageOf("swebench", row.instance_id),
  };
}

/** Its newer rows hold a parser as Python source, which we do not run. */
function live(row: InstanceRow) {
  const command = [...row.test_cmds, ...row.print_cmds].join("\n");
  return {
    family: "live" as const,
    rule: "live" as const,
    parser: row.log_parser?.trim().toLowerCase() === "pytest" ? "parse_log_pytest" : "a program in the row",
    // Its harness never looks at the exit status.
    script: scriptOf(row, [`cd ${TESTBED}`], `${command}\ntrue`, { build: row.rebuild_cmds }),
    image: row.docker_image || imageOf("starryzhang", row.instance_id),
  };
}

/** SWE-rebench V2 has parsers of its own. These read a log as the official ones of the same name do. */
const SAME_IN_V2 = /^parse_log_(pytest|django|gotest|cargo|ant|jest_json|vitest|karma|tap)$/;

function rebench(row: InstanceRow, { test_cmd: commands, log_parser }: NonNullable<InstanceRow["install_config"]>) {
  const [parser, image] = [log_parser ?? "unknown", row.docker_image || row.image_name || null];
  if (!row.language) {
    const command = [commands.join("\n"), ...testFilesOf(row.test_patch ?? "").map(shellWord)].join(" ");
    const script = scriptOf(
      row,
      ["source /opt/conda/bin/activate", "conda activate testbed", `cd ${TESTBED}`],
      command,
    );
    return { family: "rebench" as const, rule: "pass_and_fail" as const, parser, script, image };
  }
  const workdir = `/${row.repo.split("/").at(-1)}`;
  return {
    ...{ family: "rebench" as const, rule: "all_pass" as const, image, workdir },
    parser: SAME_IN_V2.test(parser) ? parser : `${parser} of SWE-rebench`,
    script: scriptOf(row, [`cd ${shellWord(workdir)}`], `${commands.join("\n")}\ntrue`),
    brief: [row.problem_statement, row.interface].filter(Boolean).join("\n\n"),
  };
}

/** Its `patch` is the bug, and the project's own tests show it. */
function smith(row: InstanceRow) {
  const ids = [...row.FAIL_TO_PASS, ...row.PASS_TO_PASS];
  const files = [...new Set(ids.flatMap((id) => /^\S+?\.py(?=::)/.exec(id) ?? []))];
  // Its first rows name an image as it was called where it was built.
  const image =
    row.image_name?.replace(
      /^swesmith\.[^/]*$/,
      (name) => `jyangballin/${name.replaceAll("__", "_1776_").toLowerCase()}`,
    ) ?? null;
  const command = ["pytest -rA --color=no --tb=no", ...files.map(shellWord)].join(" ");
  return {
    ...{ family: "smith" as const, rule: "pass_and_fail" as const, image },
    parser: files.length > 0 ? "parse_log_pytest" : "SWE-smith's for this language",
    script: scriptOf(row, [...CONDA, `cd ${TESTBED}`], command, { base: "HEAD", guarded: files }),
    fix: reversePatch(row.patch),
    bug: row.patch,
  };
}

export function readRow(row: InstanceRow): Reading {
  const usual = { workdir: TESTBED, fix: row.patch, brief: row.problem_statement };
  if (row.eval_script) return { ...usual, ...classic(row) };
  if (row.install_config) return { ...usual, ...rebench(row, row.install_config) };
  if (row.test_cmds.length > 0) return { ...usual, ...live(row) };
  return { ...usual, ...(row.image_name && !row.test_patch ? smith(row) : classic(row)) };
}
