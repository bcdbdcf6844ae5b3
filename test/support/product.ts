import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Repotrial } from "../../src/index.ts";
import { folder } from "./repo.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The library on a new store. One round of proof is enough where nothing is flaky. */
export function library(settings = {}, options = {}) {
  const proof = { repeats: 1, ...settings.proof };
  return new Repotrial({ store: join(folder(), "store"), settings: { jobs: 2, ...settings, proof }, ...options });
}

/** Builds a repository that has one task, and returns that task in full. */
export async function onlyTask(trial, repo) {
  const { tasks, dropped } = await trial.build(repo.path);
  if (tasks.length !== 1) {
    const details = await Promise.all(dropped.map(({ change }) => trial.task("fix", change)));
    throw new Error(
      `Expected one task, got ${tasks.length}.\n${details.map(({ dropped: [one] }) => `${one.message}\n${one.log}`)}`,
    );
  }
  return (await trial.task("fix", tasks[0].id)).tasks[0];
}

/** Grades named patches on one task, and returns each one's attempt with the labels of the checks that it missed. */
export async function gradePatches(trial, task, patches) {
  const predictions = join(folder(), "predictions.jsonl");
  const rows = Object.entries(patches).map(([name, patch]) => ({
    instance_id: task.id,
    model_name_or_path: name,
    model_patch: patch,
  }));
  writeFileSync(predictions, rows.map((row) => JSON.stringify(row)).join("\n"));
  await trial.grade("fix", { predictions, ids: [task.id] });
  const { attempts } = (await trial.task("fix", task.id)).tasks[0];
  const missed = ({ checks }) => checks.filter(({ result }) => result === "missed").map(({ label }) => label);
  return Object.fromEntries(attempts.map((attempt) => [attempt.agent, { ...attempt, missed: missed(attempt) }]));
}

/** Starts the built command line in a process group of its own. */
export function start(cwd, args, env = {}) {
  const child = spawn(process.execPath, [join(ROOT, "dist/cli/main.js"), ...args], {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const done = once(child, "close").then(([status]) => ({ status, ...output }));
  return { child, output, done };
}

export function cli(cwd, args, env) {
  return start(cwd, args, env).done;
}

export async function json(cwd, args, env) {
  const { status, stdout, stderr } = await cli(cwd, [...args, "--json"], env);
  if (status !== 0) throw new Error(`Exit status ${status}: ${stderr}${stdout}`);
  return JSON.parse(stdout);
}

export async function until(condition) {
  while (!(await condition())) await sleep(25);
}
