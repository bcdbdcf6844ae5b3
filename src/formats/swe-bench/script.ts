import { shellWord } from "../../common/shell-word.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import { MARKERS } from "./logs/read-log.ts";

/** The official scripts end their patch with this line, so it is what tools look for. */
const PATCH_END = "EOF_114329324912";
const HEAD = ["#!/bin/bash", "set -uxo pipefail"];
const EXIT_CODE = "SWEBENCH_TEST_EXIT_CODE";

export interface ScriptParts {
  /** Lines that go to the checkout and bring it up to date. */
  setup: string[];
  /** The commit that test files are put back from. */
  base: string;
  testPatch: string;
  /** Further files to put back. */
  guarded?: string[] | undefined;
  /** Lines that run after the test patch is applied, and before the tests. */
  build?: string[] | undefined;
  command: string;
}

/** An `eval_script` in the official shape. */
export function evalScript({ setup, base, testPatch, guarded = [], build = [], command }: ScriptParts): string {
  const files = parseDiff(testPatch);
  const old = [...files.flatMap(({ status, oldPath }) => (status === "added" ? [] : oldPath)), ...guarded];
  const added = files.flatMap(({ status, path, oldPath }) => (status === "added" || path !== oldPath ? path : []));
  const restore: string[] = [];
  if (old.length > 0) restore.push(`git checkout ${base} -- ${old.map(shellWord).join(" ")}`);
  if (added.length > 0) restore.push(`rm -f -- ${added.map(shellWord).join(" ")}`);
  const apply = testPatch.trim() === "" ? [] : [`git apply -v - <<'${PATCH_END}'`, testPatch, PATCH_END];
  return [...HEAD, ...setup, ...restore, ...apply, ...build, ...betweenMarkers(command), ...restore, ""].join("\n");
}

function betweenMarkers(command: string): string[] {
  return [`: '${MARKERS.start}'`, command, `: '${MARKERS.end}'`];
}

/** The script as the official harness runs it: it also prints the tests' exit status. */
export function withExitCode(script: string): string {
  const lines = script.split("\n");
  const end = lines.findLastIndex((line) => line.includes(MARKERS.end));
  if (end < 0 || script.includes(`${EXIT_CODE}=`)) return script;
  return lines
    .toSpliced(end, 1, `${EXIT_CODE}=$?`, lines[end] as string, `echo "${MARKERS.exitCode}: $${EXIT_CODE}"`)
    .join("\n");
}

const BLANK_OR_COMMENT = /#|\s*$/.source;
const SHELL_SETUP = /set -|(source|\.) |conda |cd \/|sed .*\/etc\/|export (LANG|LANGUAGE|LC_ALL)=/.source;
const RESTORE_FILES = /git |rm -f /.source;
const PYTHON_INSTALL = /(python3? -m )?pip3? install|python3? setup\.py (install|develop)/.source;
const NODE_INSTALL = /(npm|pnpm|yarn) (ci|i|install)\b/.source;

/** Lines that make sense only in the image, or whose work a workspace of ours has already done. */
const IMAGE_ONLY = new RegExp(
  `^(${[BLANK_OR_COMMENT, SHELL_SETUP, RESTORE_FILES, PYTHON_INSTALL, NODE_INSTALL].join("|")})`,
);

/** How to run a script's tests outside its image. */
export interface PortableScript {
  script: string;
  /** What it installs beside the project. */
  packages: string[];
  /** The Python that it names. */
  python: string | undefined;
}

/** For a workspace that already holds the hidden tests and the installed project. Undefined if it lacks its markers. */
export function portableScript(script: string): PortableScript | undefined {
  const lines = script.replace(/<<'(EOF_\w+)'\n.*?\n\1(?=\n)/gs, "").split("\n");
  const start = lines.findIndex((line) => line.includes(MARKERS.start));
  const end = lines.findIndex((line) => line.includes(MARKERS.end));
  if (start < 0 || end < start) return undefined;
  const setup = lines.slice(0, start);
  const command = lines.slice(start + 1, end).join("\n");
  const installed = setup.flatMap((line) => /pip3? install (.*)/.exec(line)?.[1]?.split(/\s+/) ?? []);
  const [, major, minor] = /\btox .*-e ?py(\d)(\d+)/.exec(command) ?? [];
  // In the images, tox only hands its arguments to pytest, and its settings were edited to add -rA.
  const direct = command.replace(/^tox .*?--current-env.*? --( |$)/, "python -X dev -m pytest -rA ");
  return {
    script: [...HEAD, ...setup.filter((line) => !IMAGE_ONLY.test(line)), ...betweenMarkers(direct), ""].join("\n"),
    packages: installed
      .map((word) => word.replace(/^['"]|['"]$/g, ""))
      .filter((word) => /^\w[\w.[\],-]*[<>=!~]/.test(word)),
    python: major && `${major}.${minor}`,
  };
}
