import { Fault } from "../../domain/errors.ts";
import type { Settings } from "../../settings/settings.ts";
import { findProgram } from "../../system/find-program.ts";
import { probeBubblewrap } from "./bubblewrap.ts";
import { type ContainerOptions, containerSandbox, probeEngine } from "./containers/container-sandbox.ts";
import { ENGINES, Engine } from "./containers/engine.ts";
import { Images } from "./containers/images.ts";
import { processSandbox } from "./process-sandbox.ts";
import type { Sandbox } from "./sandbox.ts";

export interface SandboxChoice {
  sandbox: Sandbox;
  /** Why it is only a plain process, if it is. */
  why?: string;
  /** What it covers in every mount. */
  hidden?: string[];
  /** Where tasks that have an image are to run in it. */
  images?: Images | undefined;
}

export async function chooseSandbox(setting: Settings["sandbox"], options: ContainerOptions): Promise<SandboxChoice> {
  if (setting === "process") return { sandbox: processSandbox, why: "The settings ask for plain processes." };
  const reasons = process.platform === "linux" ? [] : ["The sandboxes run only on Linux."];
  for (const name of reasons.length > 0 ? [] : setting === "auto" ? (["bubblewrap", ...ENGINES] as const) : [setting]) {
    const found = name === "bubblewrap" ? await findBubblewrap(options) : await findEngine(name, options);
    if (typeof found !== "string")
      return { sandbox: found instanceof Engine ? containerSandbox(found, options) : found };
    reasons.push(found);
  }
  if (setting === "auto") return { sandbox: processSandbox, why: reasons.join(" ") };
  const next = `Install ${setting}${setting === "bubblewrap" ? " and allow user namespaces" : ""}, or set \`sandbox: auto\`.`;
  throw new Fault("no-sandbox", reasons.join(" "), { next, fatal: true });
}

/** The first engine that works, or why none does. The one that the settings name as the sandbox is the only choice. */
export async function chooseImages(setting: Settings["sandbox"], options: ContainerOptions): Promise<Images | string> {
  const reasons: string[] = [];
  for (const name of ENGINES.filter((one) => one === setting || !ENGINES.some((other) => other === setting))) {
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
  const engine = program && new Engine(name, program);
  return engine ? ((await probeEngine(engine, options)) ?? engine) : `${name} is not installed.`;
}
