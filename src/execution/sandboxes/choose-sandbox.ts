import { Fault } from "../../domain/errors.ts";
import type { Settings } from "../../settings/settings.ts";
import { findProgram } from "../../system/find-program.ts";
import { probeBubblewrap } from "./bubblewrap.ts";
import type { ContainerOptions } from "./containers/container-box.ts";
import { containerSandbox, probeEngine } from "./containers/container-sandbox.ts";
import { ENGINES, Engine } from "./containers/engine.ts";
import { Images } from "./containers/images.ts";
import { processSandbox } from "./process-sandbox.ts";
import type { Sandbox } from "./sandbox.ts";

export interface SandboxChoice {
  sandbox: Sandbox;
  /** Why it is only a plain process, if it is. */
  why?: string;
  /** The paths that it covers in every mount. */
  hidden?: string[];
  /** Set if tasks that have an image are to run in it. */
  images?: Images | undefined;
}

export async function chooseSandbox(setting: Settings["sandbox"], options: ContainerOptions): Promise<SandboxChoice> {
  if (setting === "process") return { sandbox: processSandbox, why: "The settings ask for plain processes." };
  const isLinux = process.platform === "linux";
  const reasons = isLinux ? [] : ["The sandboxes run only on Linux."];
  const names = setting === "auto" ? (["bubblewrap", ...ENGINES] as const) : [setting];
  for (const name of isLinux ? names : []) {
    const found = name === "bubblewrap" ? await findBubblewrap(options) : await findEngine(name, options);
    if (found instanceof Engine) return { sandbox: containerSandbox(found, options) };
    if (typeof found !== "string") return { sandbox: found };
    reasons.push(found);
  }
  if (setting === "auto") return { sandbox: processSandbox, why: reasons.join(" ") };
  const furtherStep = setting === "bubblewrap" ? " and allow user namespaces" : "";
  const next = `Install ${setting}${furtherStep}, or set \`sandbox: auto\`.`;
  throw new Fault("no-sandbox", reasons.join(" "), { next, fatal: true });
}

/**
 * The first engine that works, or why none does. If the settings name an engine as the sandbox, only that one is tried.
 */
export async function chooseImages(setting: Settings["sandbox"], options: ContainerOptions): Promise<Images | string> {
  const reasons: string[] = [];
  const named = ENGINES.filter((name) => name === setting);
  for (const name of named.length > 0 ? named : ENGINES) {
    const found = await findEngine(name, options);
    if (typeof found !== "string") return new Images(found, options);
    reasons.push(found);
  }
  return reasons.join(" ");
}

export async function findBubblewrap(options: ContainerOptions): Promise<Sandbox | string> {
  const program = findProgram("bwrap");
  return program ? probeBubblewrap({ ...options, program }) : "bubblewrap is not installed.";
}

export async function findEngine(name: Engine["name"], options: ContainerOptions): Promise<Engine | string> {
  const program = findProgram(name);
  if (!program) return `${name} is not installed.`;
  const engine = new Engine(name, program);
  const problem = await probeEngine(engine, options);
  return problem ?? engine;
}
