import { writeFile } from "node:fs/promises";
import type { Context } from "../context/context.ts";
import { sandboxConfigOf } from "../context/sandbox-config.ts";
import { codeOf, messageOf, UserError } from "../domain/errors.ts";
import { sumCosts } from "../domain/usage.ts";
import type { Survey, Surveyor } from "../kinds/surveyor.ts";
import { type FirstComparison, firstComparison, type PricedAgent } from "../reporting/first-comparison.ts";
import { starterFile } from "../settings/starter-file.ts";
import type { SourceOptions } from "../sources/read-source.ts";
import { type AvailableAgents, availableAgents } from "../submissions/agents/available-agents.ts";
import { costEstimator } from "../submissions/agents/estimate-cost.ts";
import { survey } from "./survey.ts";

const FIRST_TASKS = 50;

export interface InitChoice {
  agents: string[];
  tasks: number;
}

export interface InitOptions extends SourceOptions {
  /** The settings file to write. The default is `repotrial.yaml`. One that exists is left as it is. */
  file?: string | undefined;
  /** May change the suggested comparison, among the `offered` agents. It is called before anything is written. */
  choose?: ((suggested: InitChoice, offered: PricedAgent[]) => Promise<InitChoice>) | undefined;
}

export interface Initialized {
  survey: Survey;
  file: string;
  isWritten: boolean;
  /** The agents that could start here, and those that are here and could not. */
  agents: PricedAgent[];
  blocked: AvailableAgents["blocked"];
  /** Why there is no sandbox, if there is none. */
  noSandbox: string | null;
  /** Null if the repository has nothing to make tasks from. */
  comparison: FirstComparison | null;
}

/** Writes a first settings file, and plans a first comparison. It builds nothing, and calls no model. */
export async function init(
  context: Context,
  target: string,
  options: InitOptions,
  surveyor: Surveyor,
): Promise<Initialized> {
  const { file = "repotrial.yaml", choose } = options;
  const surveyed = await survey(context, target, options, surveyor);
  const { why: noSandbox = null } = await sandboxConfigOf(context, []);
  const { ready, blocked } = await availableAgents(context);
  const prospect = surveyed.kinds.find(({ tasks }) => tasks > 0);
  const offered = await priced(context, prospect?.kind ?? "", ready);

  const suggested = {
    agents: offered.slice(0, 2).map(({ agent }) => agent),
    tasks: Math.min(FIRST_TASKS, prospect?.tasks ?? 0),
  };
  const choice = prospect && choose && offered.length > 0 ? await choose(suggested, offered) : suggested;
  const chosen = choice.agents.flatMap((name) => offered.find(({ agent }) => agent === name) ?? []);

  const text = starterFile({
    agents: chosen.flatMap(({ agent }) => (Object.hasOwn(context.settings.agents, agent) ? [] : agent)),
    needsTestCommand: surveyed.testCommand === null,
    services: surveyed.services,
  });
  return {
    survey: surveyed,
    file,
    isWritten: await writeNew(file, text),
    agents: offered,
    blocked,
    noSandbox,
    comparison: prospect
      ? firstComparison(context, prospect.kind, Math.min(choice.tasks, prospect.tasks), chosen)
      : null,
  };
}

async function priced(context: Context, kind: string, ready: AvailableAgents["ready"]): Promise<PricedAgent[]> {
  // There are no tasks yet, and an agent that reads a repository spends little on the brief itself.
  const estimate = await costEstimator(context, kind, [{ brief: { prompt: "" } }]);
  return ready.map(({ agent, specs }) => ({
    agent,
    runs: specs.length,
    costPerTask: sumCosts(specs.map((spec) => ({ cost: estimate(spec).costPerAttempt }))),
  }));
}

/** Returns false if the file exists. */
async function writeNew(file: string, text: string): Promise<boolean> {
  try {
    await writeFile(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    const next = "Run it in a folder that you can write to, and name the repository.";
    throw new UserError("unwritable-settings", `${file} cannot be written: ${messageOf(error)}`, next);
  }
}
