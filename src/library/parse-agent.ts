import type { AgentOptions } from "../agents/agent.ts";
import type { Origin } from "../core/benchmark.ts";
import { UserError } from "../core/errors.ts";
import type { AgentSpec } from "../core/run.ts";
import type { Bench } from "./bench.ts";
import { checkMounts } from "./mounts.ts";

const CONTROLS = ["gold", "none"] as const;

export function isControl(name: string): name is (typeof CONTROLS)[number] {
  return name === "gold" || name === "none";
}

/** Reads `gold`, `none`, a name from the settings, or `SCAFFOLD[:ARGUMENT]`. */
export async function parseAgent(
  bench: Bench,
  agent: string,
  options: AgentOptions,
  origins: Origin[],
): Promise<AgentSpec> {
  const { settings, parts } = bench;
  if (isControl(agent)) return { scaffold: agent, options: {} };
  const own = Object.hasOwn(settings.agents, agent) ? settings.agents[agent] : undefined;
  const [, name, argument = ""] = /^([^:]*)(?::(.*))?$/s.exec(own ? `cmd:${own.command}` : agent) ?? [];
  const scaffold = parts.scaffolds.find((one) => one.name === name);
  if (!scaffold) {
    const choices = [...CONTROLS, ...Object.keys(settings.agents), "'cmd:SHELL LINE'"];
    throw new UserError(
      "unknown-agent",
      `There is no agent "${agent}".`,
      `Choose one of: ${choices.join(", ")}. Named agents come from repotrial.yaml in this folder, or from --settings.`,
    );
  }
  const mounts = checkMounts(bench, origins, [...options.mounts, ...(own?.mounts ?? [])]);
  return {
    scaffold: scaffold.name,
    options: await scaffold.specify(argument, { mounts, env: [...options.env, ...(own?.env ?? [])] }),
  };
}
