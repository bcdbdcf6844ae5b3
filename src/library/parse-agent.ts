import { homedir } from "node:os";
import { resolve } from "node:path";
import type { AgentOptions } from "../agents/agent.ts";
import { expandHome } from "../agents/command-programs.ts";
import { UserError } from "../core/errors.ts";
import type { AgentSpec } from "../core/run.ts";
import type { Bench } from "./bench.ts";

const CONTROLS = ["gold", "none"] as const;

export function isControl(name: string): name is (typeof CONTROLS)[number] {
  return name === "gold" || name === "none";
}

/** Reads `gold`, `none`, a name from the settings, or `SCAFFOLD[:ARGUMENT]`. */
export async function parseAgent(
  { settings, parts }: Bench,
  agent: string,
  options: AgentOptions,
  barred: string[],
): Promise<AgentSpec> {
  if (isControl(agent)) return { scaffold: agent, options: {} };
  const own = Object.hasOwn(settings.agents, agent) ? settings.agents[agent] : undefined;
  const [, name, argument = ""] = /^([^:]*)(?::(.*))?$/s.exec(own ? `cmd:${own.command}` : agent) ?? [];
  const scaffold = parts.scaffolds.find((one) => one.name === name);
  if (!scaffold) {
    const choices = [...CONTROLS, ...Object.keys(settings.agents), "'cmd:SHELL LINE'"];
    throw new UserError("unknown-agent", `There is no agent "${agent}".`, `Choose one of: ${choices.join(", ")}.`);
  }
  const mounts = [...options.mounts, ...(own?.mounts ?? [])].map((path) => resolve(expandHome(path)));
  const telling = mounts.find((path) => [...barred, homedir()].includes(path));
  if (telling) {
    const message = `${telling} cannot be mounted: an agent must not see the repository, the store, the cache or the home folder.`;
    throw new UserError("barred-mount", message, "Mount just the files that the agent needs.");
  }
  return {
    scaffold: scaffold.name,
    options: await scaffold.specify(argument, { mounts, env: [...options.env, ...(own?.env ?? [])] }),
  };
}
