import { join } from "node:path";
import type { Origin } from "../domain/benchmark.ts";
import { Fault } from "../domain/errors.ts";
import type { Isolation } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import { projectImageOf } from "../execution/containers/project-image.ts";
import {
  chooseEngine,
  chooseImages,
  chooseSandbox,
  type SandboxChoice,
} from "../execution/sandboxes/choose-sandbox.ts";
import type { Engine } from "../execution/sandboxes/containers/engine.ts";
import { processSandbox } from "../execution/sandboxes/process-sandbox.ts";
import type { GradingKind } from "../kinds/grading.ts";
import type { Context } from "./context.ts";
import { privatePaths } from "./mounts.ts";

/** How a command's jobs are isolated. */
export interface SandboxConfig {
  isolation: Isolation;
  /** Why there is no sandbox, if there is none. */
  why?: string | undefined;
  /** Tasks that have an image run in it. */
  hasImages: boolean;
  /** This machine's sandbox. It is absent where the jobs go to workers. */
  here?: SandboxChoice;
}

/** For work that runs nothing, and so need not look for a sandbox. */
export const NO_COMMANDS: SandboxConfig = { isolation: "process", hasImages: false, here: { sandbox: processSandbox } };

/** Whether any of the tasks has a grader that can grade in container images. */
export function mayUseImages(kind: GradingKind, tasks: Task[]): boolean {
  const graders = kind.graders.filter((grader) => grader.hasImage).map(({ name }) => name);
  return tasks.some(({ grader }) => graders.includes(grader));
}

/**
 * With a queue, workers must isolate jobs as well as this machine could. A sandbox or an engine that the settings
 * demand is needed only on the workers.
 */
export async function sandboxConfigOf(
  context: Context,
  origins: Origin[],
  wantsImages = false,
): Promise<SandboxConfig> {
  const { sandbox: setting, official } = context.settings;
  const demandsImages = wantsImages && official.images === true;
  const demandsSandbox = setting !== "auto" && setting !== "process";
  if (context.queue && demandsSandbox) return { isolation: "sandbox", hasImages: demandsImages };

  const isLeftToWorkers = context.queue !== undefined && demandsImages;
  const here = await sandboxOf(context, origins, wantsImages && !isLeftToWorkers);
  const hasImages = isLeftToWorkers || here.images !== undefined;
  const isolation = here.engine ? "sandbox" : here.sandbox.isolation;
  return { isolation, why: here.why, hasImages, ...(!context.queue && { here }) };
}

/** This machine's sandbox. `wantsImages` is for tasks that may come with a container image. */
export async function sandboxOf(context: Context, origins: Origin[], wantsImages = false): Promise<SandboxChoice> {
  const { sandbox: setting, official } = context.settings;
  const options = boxOptions(context, origins);
  const choice = { ...(await chooseSandbox(setting, options, noContainerReason(context))), hidden: options.hidden };
  if (choice.why && projectImageOf(context.settings.environment)) throw noEngineForImage(choice.why);
  if (!wantsImages || official.images === false) return choice;
  const images = await chooseImages(setting, options);
  if (typeof images !== "string") return { ...choice, images };
  if (official.images === true)
    throw new Fault("no-engine", images, {
      next: "Start Docker or Podman, or set `official.images: auto`.",
      fatal: true,
    });
  context.progress({
    type: "note",
    text: `No container engine runs here, so each task's environment is built, and its real fix checked. ${images}`,
  });
  return choice;
}

/** Whether jobs go into a container, because that is this machine's sandbox or the project has an image. */
export async function usesContainer(context: Context): Promise<boolean> {
  return (
    projectImageOf(context.settings.environment) !== undefined || (await sandboxOf(context, [])).engine !== undefined
  );
}

/** The engine for a project's own image, on a machine whose sandbox is bubblewrap. */
export async function engineForProjectImage(context: Context): Promise<Engine> {
  const engine = noContainerReason(context) ?? (await chooseEngine(context.settings.sandbox));
  if (typeof engine === "string") throw noEngineForImage(engine);
  return engine;
}

function noContainerReason({ parts }: Context): string | undefined {
  return parts.isExtended ? "The kinds and agents that a program adds cannot be sent into a container." : undefined;
}

function noEngineForImage(why: string): Fault {
  const message = `The project has an image of its own, which takes a container engine. ${why}`;
  return new Fault("no-engine", message, { next: "Start Docker or Podman.", fatal: true });
}

export function boxOptions(context: Context, origins: Origin[]) {
  return { folder: join(context.cache, "workspaces"), hidden: privatePaths(context, origins) };
}
