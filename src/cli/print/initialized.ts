import { count, dollars } from "../../common/words.ts";
import type { Initialized } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { prospectsText } from "./survey.ts";
import { oneLine, paragraphs } from "./text.ts";

type Comparison = NonNullable<Initialized["comparison"]>;

export function taskCostText({ costPerTask }: Initialized["agents"][number]): string {
  return costPerTask === null ? "cost unknown" : `about ${dollars(costPerTask)} a task`;
}

export function initializedText(result: Initialized): string {
  const { survey, file, isWritten, noSandbox, comparison } = result;
  return paragraphs(
    prospectsText(survey),
    ...survey.advice,
    agentsText(result),
    noSandbox !== null &&
      `There is no sandbox. ${noSandbox} Install bubblewrap, Docker or Podman, or add --unsandboxed to \`run\`, which lets agents see this machine and the real fixes.`,
    isWritten ? `Wrote ${file}.` : `${file} is there already, and is left as it is.`,
    comparison ? comparisonText(comparison) : "There is nothing to make tasks from yet.",
  );
}

function agentsText({ agents, blocked }: Initialized): string {
  const rows = [
    ...agents.map((entry) => [entry.agent, taskCostText(entry)]),
    ...blocked.map(({ agent, message, next }) => [agent, oneLine(`cannot start. ${message} ${next}`, 300)]),
  ];
  const heading = agents.length > 0 ? "Agents" : "No agent can run here yet. `repotrial doctor` says how to get one.";
  return [heading, columnsText(rows)].filter(Boolean).join("\n");
}

function comparisonText({ kind, tasks, agents, cost, minutes, jobs, detectable }: Comparison): string {
  const who = agents.length > 0 ? agents.join(" and ") : "your agent";
  const running = agents.length > 0 ? ` and ${durationText(minutes.run)} to run` : "";
  const price = cost === null ? "unknown" : `roughly ${dollars(Math.ceil(cost)).replace(/\.00$/, "")} at list prices`;
  const shown = detectable.difference
    ? `a gap of ${Math.round(100 * detectable.difference)} points or more`
    : "only a very large gap";
  const rows = [
    ["cost", price],
    ["time", `roughly ${durationText(minutes.build)} to build${running}, with ${count(jobs, "job")} at once`],
    ["shows", `${shown}; one of 10 points takes about ${detectable.tasksForTenPoints} tasks`],
  ];
  return [
    `A first comparison: ${who} on up to ${count(tasks, `${kind} task`)}`,
    columnsText(rows),
    "Cost and time are guesses, and can be off several times over.",
  ].join("\n");
}

function durationText(minutes: number): string {
  return minutes < 90 ? count(minutes, "minute") : count(Math.round(minutes / 60), "hour");
}
