import { count } from "../../common/words.ts";
import { findingText } from "../../domain/assessment.ts";
import { installsOf } from "../../domain/environment.ts";
import type { TaskDetail } from "../../index.ts";
import { usageText } from "../../report/outline/costs.ts";
import { columnsText } from "../../report/text.ts";
import { oneLine, paragraphs } from "./text.ts";

type ShownTask = TaskDetail["tasks"][number];

const MOST_MISSED_CHECKS = 10;

export function taskDetailText({ tasks, dropped }: TaskDetail, withLogs: boolean): string {
  return paragraphs(...tasks.map((task) => taskText(task, withLogs)), ...dropped.map(droppedText));
}

/** Empty if there is no text. */
function section(title: string, text: string): string {
  return text.trim() === "" ? "" : `== ${title}\n${text.trimEnd()}`;
}

function taskText(task: ShownTask, withLogs: boolean): string {
  const flags = task.evidence.map(({ name, model, evidence }) =>
    section(model ? `Flag ${name}, labelled by ${model}` : `Flag ${name}`, evidence),
  );
  const unfinished = task.unfinished.map(({ attempt, agent, events, transcript }) =>
    section(`An unfinished start of attempt ${attempt} of ${agent}, at ${events[0]?.at}`, transcript),
  );
  return paragraphs(
    `${task.id}\n${columnsText(factsOf(task))}`,
    section("Brief", task.prompt),
    section("The brief before it was changed", task.originalPrompt ?? ""),
    ...task.repairs.map(({ name, model, note }) =>
      section(model ? `Repair ${name}, by ${model}` : `Repair ${name}`, note),
    ),
    ...flags,
    ...Object.entries(task.shown).map(([title, text]) => section(title, text)),
    ...task.attempts.map((attempt) => attemptText(attempt, withLogs)),
    withLogs && paragraphs(...unfinished),
  );
}

function factsOf({ change, base, date, tags, flags, leftOut, environment }: ShownTask): string[][] {
  const facts = [
    ["change", change],
    ["base", base],
  ];
  if (Date.parse(date) > 0) facts.push(["date", date]);
  facts.push(["tags", tags.join(", ")]);
  if (flags.length > 0) facts.push(["flags", flags.join(", ")]);
  if (leftOut.length > 0) facts.push(["left out", leftOut.join(", ")]);
  for (const { recipe, build } of environment ? installsOf(environment) : []) {
    const { ecosystem, toolchain, root, packages, commit } = recipe;
    const folder = root ? ` in ${root}` : "";
    const installed = `${count(packages.length, "package")} from ${commit.slice(0, 10)}`;
    facts.push(["environment", `${ecosystem} ${toolchain}${folder}, ${installed}`]);
    if (build) facts.push(["build", build]);
  }
  return facts;
}

function attemptText(attempt: ShownTask["attempts"][number], withLogs: boolean): string {
  const missed = attempt.checks.filter(({ result }) => result !== "met").slice(0, MOST_MISSED_CHECKS);
  const lines = [
    attempt.reason,
    attempt.cause && `Cause: ${attempt.cause.name}. ${attempt.cause.evidence}`.trim(),
    attempt.usage.length > 0 && usageText(attempt),
    attempt.message,
    attempt.ending?.detail,
    ...attempt.notes,
    ...attempt.marks.map(({ name, evidence }) => `Marked ${name}: ${evidence}`),
    ...missed.map(({ label, reason }) => `  ${oneLine(label, 200)}: ${oneLine(reason, 160)}`),
    ...attempt.assessed.flatMap(({ name, status, reason, findings }) => [
      `${name}: ${status.replace("-", " ")}. ${oneLine(reason, 300)}`.trim(),
      ...findings.map((finding) => `  ${oneLine(findingText(finding), 300)}`),
    ]),
  ];
  const judge = attempt.judge ? `, judged by ${attempt.judge}` : "";
  const summary = section(`Attempt ${attempt.attempt} of ${attempt.agent}${judge}`, lines.filter(Boolean).join("\n"));
  if (!withLogs) return summary;
  return paragraphs(
    summary,
    section("Its transcript", attempt.transcript),
    section("Its submission", attempt.submission),
    section(attempt.outcome === "graded" ? "Its test log" : "Details of the error", attempt.log),
  );
}

function droppedText({ change, subject, reason, message, cure, log }: TaskDetail["dropped"][number]): string {
  const lines = [`${change} ${subject}`, `Dropped (${reason}): ${message}`];
  if (cure) lines.push(cure);
  return paragraphs(lines.join("\n"), section("Log", log));
}
