import { stringify } from "smol-toml";
import { shellWord } from "../../common/shell-word.ts";
import { Fault, UserError } from "../../domain/errors.ts";
import type { Judge } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import { FixKey } from "../../kinds/fix/key.ts";
import { requirePlaces } from "../../kinds/review/judging/location-judge.ts";
import { ReviewKey } from "../../kinds/review/key.ts";
import { findProvider } from "../../models/providers.ts";
import { type Files, type FolderSource, refuseUnrunnable } from "../exporter.ts";
import { helperFiles } from "../image/context.ts";
import { environmentOf } from "../image/environment-of.ts";
import { JUDGED_KINDS } from "../image/helper/judged-kinds.ts";
import type { VerifierKey } from "../image/helper/verify.ts";
import { HELPER, IN_IMAGE } from "../image/layout.ts";
import { gradingOf } from "../swe-bench/export-instances.ts";
import { hiddenInImage } from "../swe-bench/hidden-in-image.ts";
import { OFFICIAL, OfficialKey } from "../swe-bench/key.ts";
import { PARSER_NAMES } from "../swe-bench/logs/parsers.ts";
import { withExitCode } from "../swe-bench/script.ts";

const ANSWER = "/tmp/answer.md";
const REWARDS = "/logs/verifier";
const SECONDS = { agent: 1800, verifier: 1800, build: 3600 };
const KINDS = ["fix", ...JUDGED_KINDS.map(({ name }) => name)];

/** The parts of a task's folder that differ between the kinds. */
interface KindFiles {
  instruction: string;
  key: VerifierKey;
  /** Shell lines that leave what is graded in the file `graded`. */
  before: string[];
  graded: string;
  solve: string;
  files: Files;
}

/** A task's folder for Harbor. */
export async function harborFiles(task: Task, source: FolderSource): Promise<Files> {
  const { benchmark, judge } = source;
  if (!KINDS.includes(task.kind))
    throw new UserError(
      "wrong-kind",
      `The format harbor cannot grade tasks of the kind "${task.kind}", only those of ${KINDS.join(", ")}.`,
      "Run this benchmark here.",
    );
  const checkout = task.grader === OFFICIAL ? OfficialKey.parse(task.key).workdir : IN_IMAGE.checkout;
  const parts = judge ? await judgedFiles(task, judge, source) : await testedFiles(task, source);
  const script = (lines: string[]) => `${["#!/bin/bash", `cd ${shellWord(checkout)}`, ...lines].join("\n")}\n`;
  const verify = [
    IN_IMAGE.node,
    `/tests/repotrial/${HELPER}`,
    "verify",
    checkout,
    "/tests/key.json",
    parts.graded,
    REWARDS,
  ];
  const asName = (text: string) => text.replace(/[^\w.-]+/g, "-").replace(/^[\W_]+/, "") || "task";
  const config = {
    schema_version: "1.4",
    task: { name: `${asName(benchmark.name)}/${asName(task.id)}`, keywords: [task.kind] },
    metadata: { kind: task.kind, tags: task.tags, benchmark: benchmark.hash, ...(judge && { judge: judge.name }) },
    agent: { timeout_sec: SECONDS.agent },
    verifier: { timeout_sec: SECONDS.verifier, ...(judge?.model && { env: judgeVariables(task, judge.model) }) },
    environment: { build_timeout_sec: SECONDS.build, memory_mb: 4096, workdir: checkout },
  };
  const environment = Object.entries(await environmentOf(task, source));
  return {
    "task.toml": `${stringify(config)}\n`,
    "instruction.md": `${parts.instruction}\n`,
    ...Object.fromEntries(environment.map(([path, file]) => [`environment/${path}`, file])),
    "tests/test.sh": script([...parts.before, verify.map(shellWord).join(" ")]),
    "tests/key.json": JSON.stringify(parts.key),
    ...helperFiles("tests/repotrial"),
    "solution/solve.sh": script([parts.solve]),
    ...parts.files,
  };
}

async function testedFiles(task: Task, { kind, blobs, repositoryOf }: FolderSource): Promise<KindFiles> {
  const { rules, script } = await gradingOf(task, blobs);
  if (!script) throw refuseUnrunnable(task, "has no test command");
  if (!PARSER_NAMES.includes(rules.parser))
    throw refuseUnrunnable(task, `has an unsupported log parser, ${rules.parser}`);
  const graded = `${REWARDS}/test_output.txt`;
  const hidden = await hiddenInImage(task, blobs, repositoryOf);
  return {
    instruction: `${kind.instructions.inWorkspace}\n\n${task.brief.prompt}`,
    key: { id: task.id, rules, isMined: task.grader !== OFFICIAL },
    before: [
      `mkdir -p ${REWARDS}`,
      ...(hidden?.restore("/tests/hidden.patch") ?? []),
      `bash /tests/eval.sh >${graded} 2>&1`,
    ],
    graded,
    solve: "git apply /solution/gold.patch",
    files: {
      "tests/eval.sh": withExitCode(script),
      ...(hidden && { "tests/hidden.patch": hidden.patch }),
      "solution/gold.patch": await blobs.get(FixKey.parse(task.key).patch),
    },
  };
}

async function judgedFiles(task: Task, judge: Judge, { kind, blobs }: FolderSource): Promise<KindFiles> {
  if (!judge.model && needsModel(task))
    throw refuseUnrunnable(task, "takes a model to judge", "Name one with --judge.");
  const gold = await kind.presentSubmission(kind.controls(kind.schemas.key.parse(task.key)).gold, blobs);
  const judgeInputs = judge.model && task.proposal ? [`${await blobs.get(task.proposal.content)}`] : [];
  const handIn = `Whatever is said above of your last message, write that text to the file ${ANSWER}. Only that file is read.`;
  return {
    instruction: [kind.instructions.inWorkspace, task.brief.prompt, handIn].join("\n\n"),
    key: { task, judge, blobs: judgeInputs },
    before: [],
    graded: ANSWER,
    solve: `cp /solution/answer.md ${ANSWER}`,
    files: { "solution/answer.md": gold },
  };
}

function needsModel({ kind, grader, key }: Task): boolean {
  if (kind !== "review") return grader === "model";
  try {
    requirePlaces(ReviewKey.parse(key));
    return false;
  } catch (error) {
    if (error instanceof Fault) return true;
    throw error;
  }
}

/** Harbor fills in a variable's value from the host, so no key is written. */
function judgeVariables(task: Task, { provider: name, endpoints, keyVariable }: NonNullable<Judge["model"]>) {
  const provider = findProvider(name);
  if (provider?.protocol.name !== "openai")
    throw refuseUnrunnable(
      task,
      `would be judged by ${name}`,
      "Name a judge at an OpenAI-compatible address, such as openai/ID or openrouter/ID.",
    );
  return {
    JUDGE_BASE_URL: endpoints[0] ?? provider.address,
    JUDGE_API_KEY: `\${${keyVariable ?? provider.keyVariables[0]}}`,
  };
}
