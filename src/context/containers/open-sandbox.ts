import { basename, join } from "node:path";
import { Fault } from "../../domain/errors.ts";
import { CONTAINER_SYSTEM, ProjectImageSystem } from "../../execution/containers/container-system.ts";
import { IN_CONTAINER } from "../../execution/containers/layout.ts";
import { probeBubblewrap } from "../../execution/sandboxes/bubblewrap.ts";
import type { Sandbox } from "../../execution/sandboxes/sandbox.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { isScratchName, removeLargeTree } from "../../system/scratch.ts";
import { takeCache } from "../cache-lock.ts";
import type { ContainerTerms } from "./calls.ts";

const { cache, toolkit } = IN_CONTAINER;

/** In the container: bubblewrap, on the project's image if there is one. Throws if commands cannot run in it. */
export async function openContainerSandbox(image: ContainerTerms["projectImage"]) {
  const imageSystem = image && new ProjectImageSystem(IN_CONTAINER.projectImage, image);
  const options = { program: `${toolkit}/bin/bwrap`, folder: join(cache, "workspaces"), hidden: [cache] };
  const sandbox = await probeBubblewrap({ ...options, system: imageSystem ?? CONTAINER_SYSTEM });
  if (typeof sandbox === "string")
    throw new Fault("no-sandbox", `bubblewrap does not work in the container. ${sandbox}`);
  if (image) await requireToolkitRuns(sandbox, image.name);
  return { sandbox, imageSystem };
}

async function requireToolkitRuns(sandbox: Sandbox, image: string): Promise<void> {
  await using box = await sandbox.open();
  const limits = { seconds: 120, memoryMb: 1024, outputMb: 1 };
  const { code, output } = await box.exec({ argv: [process.execPath, "--version"], env: {}, limits });
  if (code === 0) return;
  const next = "Use an image for the engine's own processor, with glibc 2.28 or newer. Alpine has none.";
  throw new Fault("no-image", `Our toolchains do not run in the image ${image}.`, { log: output, next, fatal: true });
}

/** A container that was killed leaves its unfinished installs. Whose they are cannot be told from another container. */
export async function removeAbandonedInstalls(): Promise<void> {
  using lock = takeCache(cache);
  if (!lock) return;
  const entries = entriesOf(cache).flatMap(entriesOf);
  for (const path of entries.filter((entry) => isScratchName(basename(entry)))) await removeLargeTree(path);
}
