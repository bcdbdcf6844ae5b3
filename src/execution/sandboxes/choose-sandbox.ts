import { Fault, messageOf } from "../../domain/errors.ts";
import type { Settings } from "../../settings/settings.ts";
import { findProgram } from "../../system/find-program.ts";
import { probeBubblewrap } from "./bubblewrap.ts";
import type { ContainerOptions } from "./containers/container-box.ts";
import { ENGINES, Engine } from "./containers/engine.ts";
import { Images } from "./containers/images.ts";
import { processSandbox } from "./process-sandbox.ts";
import type { Sandbox } from "./sandbox.ts";

export interface SandboxChoice {
  /** For the commands that this process starts. */
  sandbox: Sandbox;
  /** Set if this process has no sandbox, and jobs go into a container of this engine, which has one. */
  engine?: Engine;
  /** Why there are only plain processes, if that is so. */
  why?: string;
  /** The paths that it covers in every mount. */
  hidden?: string[];
  /** Set if tasks that have an image are to run in it. */
  images?: Images | undefined;
}

/** `noContainer` says why jobs cannot go into a container, if they cannot. */
export async function chooseSandbox(
  setting: Settings["sandbox"],
  options: ContainerOptions,
  noContainer?: string,
): Promise<SandboxChoice> {
  if (setting === "process") return { sandbox: processSandbox, why: "The settings ask for plain processes." };
  const reasons: string[] = [];
  if (setting === "auto" || setting === "bubblewrap") {
    const sandbox = await findBubblewrap(options);
    if (typeof sandbox !== "string") return { sandbox };
    reasons.push(sandbox);
  }
  if (setting !== "bubblewrap") {
    const engine = noContainer ?? (await chooseEngine(setting));
    if (typeof engine !== "string") return { sandbox: processSandbox, engine };
    reasons.push(engine);
  }
  if (setting === "auto") return { sandbox: processSandbox, why: reasons.join(" ") };
  const furtherStep = setting === "bubblewrap" ? "allow user namespaces" : "start it";
  const next = `Install ${setting} and ${furtherStep}, or set \`sandbox: auto\`.`;
  throw new Fault("no-sandbox", reasons.join(" "), { next, fatal: true });
}

/** The first engine that answers, or why none does. If the settings name one as the sandbox, only that one is tried. */
export async function chooseEngine(setting: Settings["sandbox"]): Promise<Engine | string> {
  const reasons: string[] = [];
  const named = ENGINES.filter((name) => name === setting);
  for (const name of named.length > 0 ? named : ENGINES) {
    const found = await findEngine(name);
    if (typeof found !== "string") return found;
    reasons.push(found);
  }
  return reasons.join(" ");
}

export async function chooseImages(setting: Settings["sandbox"], options: ContainerOptions): Promise<Images | string> {
  const engine = await chooseEngine(setting);
  return typeof engine === "string" ? engine : new Images(engine, options);
}

export async function findBubblewrap(options: ContainerOptions): Promise<Sandbox | string> {
  if (process.platform !== "linux") return "bubblewrap runs only on Linux.";
  const program = findProgram("bwrap");
  return program ? probeBubblewrap({ ...options, program }) : "bubblewrap is not installed.";
}

export async function findEngine(name: Engine["name"]): Promise<Engine | string> {
  const program = findProgram(name);
  if (!program) return `${name} is not installed.`;
  const engine = new Engine(name, program);
  return engine.removeOrphans().then(() => engine, messageOf);
}
