import { join } from "node:path";
import type { Origin } from "../domain/benchmark.ts";
import { Fault } from "../domain/errors.ts";
import type { Isolation } from "../domain/run.ts";
import { chooseImages, chooseSandbox, type SandboxChoice } from "../execution/sandboxes/choose-sandbox.ts";
import { processSandbox } from "../execution/sandboxes/process-sandbox.ts";
import type { Bench } from "./context.ts";
import { privatePaths } from "./mounts.ts";

/** How a command's jobs are isolated. */
export interface Footing {
  isolation: Isolation;
  /** Why there is no sandbox, if there is none. */
  why?: string | undefined;
  /** Tasks that have an image run in it. */
  hasImages: boolean;
  /** Absent where the jobs go to workers. */
  here?: SandboxChoice;
}

/** For work that runs nothing, and so need not look for a sandbox. */
export const NO_COMMANDS: Footing = { isolation: "process", hasImages: false, here: { sandbox: processSandbox } };

/** Workers are held to what this machine has, but for what the settings name: that only they need. */
export async function footingOf(bench: Bench, origins: Origin[], wantsImages = false): Promise<Footing> {
  const { sandbox: setting, official } = bench.settings;
  if (bench.queue && setting !== "auto" && setting !== "process")
    return { isolation: "sandbox", hasImages: wantsImages && official.images === true };
  const isLeftToWorkers = bench.queue !== undefined && wantsImages && official.images === true;
  const here = await sandboxOf(bench, origins, wantsImages && !isLeftToWorkers);
  const hasImages = isLeftToWorkers || here.images !== undefined;
  return { isolation: here.sandbox.isolation, why: here.why, hasImages, ...(!bench.queue && { here }) };
}

/** This machine's sandbox. `wantsImages` is for tasks that may come with one. */
export async function sandboxOf(bench: Bench, origins: Origin[], wantsImages = false): Promise<SandboxChoice> {
  const { sandbox: setting, official } = bench.settings;
  const options = boxOptions(bench, origins);
  const choice = { ...(await chooseSandbox(setting, options)), hidden: options.hidden };
  if (!wantsImages || official.images === false) return choice;
  const images = await chooseImages(setting, options);
  if (typeof images !== "string") return { ...choice, images };
  if (official.images === true)
    throw new Fault("no-engine", images, {
      next: "Start Docker or Podman, or set `official.images: auto`.",
      fatal: true,
    });
  bench.progress({
    type: "note",
    text: `No container engine runs here, so each task's environment is built, and its real fix checked. ${images}`,
  });
  return choice;
}

export function boxOptions(bench: Bench, origins: Origin[]) {
  return { folder: join(bench.cache, "workspaces"), hidden: privatePaths(bench, origins) };
}
