import { isAbsolute } from "node:path";
import type { Origin } from "../domain/benchmark.ts";
import { isImported } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import type { Task } from "../domain/task.ts";
import type { Kind } from "../kinds/kind.ts";
import type { SandboxConfig } from "./sandbox-config.ts";

/** Where in a store the commits of an imported archive lie. */
const UNPACKED = /\/repositories\/[0-9a-f]{16}\.git$/;

/**
 * Whether the user built the tasks from a repository on their own machine. Imported tasks never count, wherever their
 * commits come from, since they bring their own commands.
 */
export function isOwnCheckout(origin: Origin): boolean {
  return isAbsolute(origin.location) && !origin.fromArchive && !isImported(origin) && !UNPACKED.test(origin.location);
}

/** The error for installing another's repository without a sandbox. `why` is set where there is none, and says why. */
export function refusalToInstall(origins: Origin[], why: string | undefined): UserError | undefined {
  const foreign = origins.find((origin) => !isOwnCheckout(origin));
  if (!why || !foreign) return undefined;
  return new UserError(
    "no-sandbox",
    `${foreign.name} came from a URL or an import, and there is no sandbox to install and test it in. ${why}`,
    "Install bubblewrap, Docker or Podman, or pass --unsandboxed to let its code and its dependencies run with your rights.",
  );
}

/** The same for work on these tasks. Those that run in an image, or that run nothing, need no install. */
export function refusalToRun(
  { why, hasImages }: SandboxConfig,
  kind: Kind,
  { origins, tasks }: { origins: Origin[]; tasks: Task[] },
): UserError | undefined {
  if (!why) return undefined;
  const needsInstall = (task: Task) => {
    const { runsTests, hasImage } = kind.graders.find(({ name }) => name === task.grader) ?? {};
    return (runsTests || task.environment) && !(hasImages && hasImage?.(task));
  };
  const installed = new Set(tasks.filter(needsInstall).map(({ repository }) => repository));
  return refusalToInstall(
    origins.filter(({ id }) => installed.has(id)),
    why,
  );
}
