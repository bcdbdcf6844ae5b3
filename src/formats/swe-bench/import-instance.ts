import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import { isFields, parseJson, textAt, valueAt } from "../../common/json.ts";
import { count, listSome } from "../../common/words.ts";
import { UserError } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import { existingFiles } from "../../kinds/fix/key.ts";
import { isLite } from "../../kinds/fix/lite.ts";
import type { ImportContext, Importer } from "../importer.ts";
import { checkRow, type Row } from "../json-rows.ts";
import { readRow } from "./families.ts";
import { OFFICIAL, OfficialKey } from "./key.ts";
import { PARSER_NAMES } from "./logs/parsers.ts";
import { withClassicColumns } from "./other-shapes.ts";
import { InstanceRow } from "./row.ts";
import { multimodal, SET_NAMES, setNamed, setWith } from "./sets.ts";
import { isTaskRepository, taskRows } from "./task-repository.ts";
import { mayTellRunner } from "./test-command.ts";

/** The columns that decide what an agent is asked, and what counts as resolved. */
const CLASSIC_COLUMNS = [
  "repo",
  "base_commit",
  "patch",
  "test_patch",
  "problem_statement",
  "eval_script",
  "log_parser",
  "eval_type",
];

/** The columns that decide this in the sets that follow SWE-bench. */
const FURTHER_COLUMNS = [
  "test_cmds",
  "rebuild_cmds",
  "print_cmds",
  "install_config",
  "interface",
  "image_name",
  "docker_image",
];

/** Such as `owner__name.1a2b3c4d`. */
const SMITH_REPOSITORY = /([\w-]+)__([\w.-]+)\.([0-9a-f]{8})$/;

export const sweBenchImporter: Importer = {
  identifyingFields: ["FAIL_TO_PASS", "fail_to_pass", "test_patch", "f2p_tests"],
  isFallback: true,
  hubSets: { names: SET_NAMES, find: setNamed },
  taskRepository: { isIn: isTaskRepository, rows: taskRows },
  variants: { nameOf: setWith },
  open: (file, context) => (original) => {
    const row = { ...original, value: withPlainEnds(withClassicColumns(original.value)) };
    return {
      id: checkRow(InstanceRow.pick({ instance_id: true }), row, file, context.complaint).instance_id,
      digest: digestOf(row.value),
      read: () => readInstance(row, file, context),
    };
  },
  warningsOf,
};

/** The same for two copies of a row, whether they hold its lists as lists or as JSON text. */
function digestOf(row: unknown): string {
  const decoded = (column: string) => parseJson(textAt(row, column)) ?? valueAt(row, column);
  const classic = CLASSIC_COLUMNS.map((column) => textAt(row, column));
  const further = FURTHER_COLUMNS.filter(decoded).map((column) => [column, decoded(column)]);
  return hashData([...classic, decoded("FAIL_TO_PASS"), decoded("PASS_TO_PASS"), ...further]);
}

/** Git and shell scripts end their own lines in a line feed. Where every line has CRLF, a checkout or an editor made it so. */
function withPlainEnds(row: unknown): unknown {
  const converted = ["patch", "test_patch", "eval_script"]
    .map((name) => [name, textAt(row, name)] as const)
    .filter(([, text]) => text.includes("\r\n") && !/(?<!\r)\n/.test(text))
    .map(([name, text]) => [name, text.replaceAll("\r\n", "\n")]);
  return isFields(row) ? { ...row, ...Object.fromEntries(converted) } : row;
}

async function readInstance(source: Row, file: string, { blobs, complaint }: ImportContext) {
  if (valueAt(source.value, "image_assets")) throw multimodal();
  if (valueAt(source.value, "fail_to_pass"))
    throw new UserError(
      "unsupported-set",
      "SWE-bench Pro is not supported: its scripts and parsers are not in its rows.",
      "Use its own harness.",
    );
  const row = checkRow(InstanceRow, source, file, complaint);
  const { script, fix, testPatch, brief, bug, ...grading } = readRow(row);
  // Without a commit of its own, a SWE-smith task is its bug on top of the commit in its repository's name.
  const smithName = bug && !row.base_commit ? SMITH_REPOSITORY.exec(row.repo) : null;
  const [, owner, name, upstream] = smithName ?? [];
  const base = row.base_commit ?? upstream;
  if (!base) throw new UserError(complaint.code, `${file}, ${source.place}: it has no base_commit.`, complaint.next);

  const repository = upstream ? `${owner}/${name}` : row.repo;
  const key: OfficialKey = {
    patch: await blobs.put(fix),
    testPatch: await blobs.put(testPatch),
    files: existingFiles(fix),
    failToPass: row.FAIL_TO_PASS,
    passToPass: row.PASS_TO_PASS,
    ...(row.hints_text && { hints: row.hints_text }),
    ...grading,
    ...(bug && { imagePatch: await blobs.put(bug) }),
    script: script === null ? null : await blobs.put(script),
    row: await blobs.put(JSON.stringify(source.value)),
  };
  const awaitsRepository = script === null && mayTellRunner(row);
  const flags = {
    "cannot-fail": key.failToPass.every((id) => key.passToPass.includes(id)),
    "unsupported-parser": !PARSER_NAMES.includes(key.parser) && !(awaitsRepository && key.parser === "unknown"),
    "no-test-command": script === null && !awaitsRepository,
    "no-brief": brief.trim() === "",
  };
  const tags = [`repository:${repository}`];
  if (typeof row.difficulty === "string" && row.difficulty) tags.push(`difficulty:${row.difficulty}`);
  if (isLite(brief, fix, testPatch)) tags.push("lite");
  const task = {
    id: row.instance_id,
    change: base,
    base,
    date: row.created_at,
    brief: { prompt: brief },
    tags,
    key,
    ...(upstream && { basePatch: key.imagePatch }),
    ...(row.environment_setup_commit && { setupCommit: row.environment_setup_commit }),
    flags: Object.entries(flags).flatMap(([flag, holds]) => (holds ? flag : [])),
    environment: null,
    grader: OFFICIAL,
  };
  return { repository, task };
}

function warningsOf(tasks: Task[]): string[] {
  const flagged = (flag: string) => tasks.filter(({ flags }) => flags.includes(flag));
  const warning = (affected: Task[], text: string) =>
    affected.length > 0 ? `${count(affected.length, "task")} ${text}: ${listSome(affected.map(({ id }) => id))}.` : [];
  const byParser = groupBy(flagged("unsupported-parser"), ({ key }) => OfficialKey.parse(key).parser);
  return [
    warning(
      flagged("cannot-fail"),
      "cannot fail, for lack of a test that fails without the fix. Any harmless patch resolves",
    ),
    warning(flagged("no-test-command"), "cannot be run, since the row does not tell how. Only logs can be graded for"),
    warning(flagged("no-brief"), "will tell an agent nothing, for lack of a problem statement"),
    ...[...byParser].map(([parser, affected]) =>
      warning(affected, `will end in an error, since the log parser (${parser}) is not supported`),
    ),
  ].flat();
}
