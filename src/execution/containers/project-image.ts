import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { jsonrepair } from "jsonrepair";
import { z } from "zod";
import { hashData } from "../../common/hash.ts";
import { Fault, messageOf, UserError } from "../../domain/errors.ts";
import type { Progress } from "../../domain/progress.ts";
import type { EnvironmentSettings } from "../../settings/settings.ts";
import { expandHome } from "../../system/host-paths.ts";
import type { Engine } from "../sandboxes/containers/engine.ts";
import { isWithin } from "../sandboxes/host-view.ts";

/** The image that gives a project's commands their system. Tasks record its name. */
export interface ProjectImage {
  name: string;
  /** The arguments of the engine's `build`, for an image that the settings describe. */
  build?: string[];
}

const BUILT = "localhost/repotrial-project";

const Build = z.object({
  dockerfile: z.string(),
  context: z.string().default("."),
  args: z.record(z.string(), z.string()).default({}),
  target: z.string().optional(),
});
const DevContainer = z.union([z.object({ image: z.string() }), z.object({ build: Build })]);

/** The image that the settings name. One that is built is named after its Dockerfile, so a changed file makes new tasks. */
export function projectImageOf({ image, dockerfile, devContainer }: EnvironmentSettings): ProjectImage | undefined {
  if ([image, dockerfile, devContainer].filter(Boolean).length > 1)
    throw badSetting("The settings name more than one of image, dockerfile and devContainer.", "Keep one.");
  if (image) return { name: image };
  if (dockerfile) return builtFrom(Build.parse({ dockerfile: pathOf(dockerfile) }), dirname(pathOf(dockerfile)));
  if (!devContainer) return undefined;
  const described = readDevContainer(pathOf(devContainer));
  return "image" in described ? { name: described.image } : builtFrom(described.build, dirname(pathOf(devContainer)));
}

/** Pulls or builds the image unless it is here, and returns the name to use it by. */
export async function provideProjectImage(
  engine: Engine,
  { name, build }: ProjectImage,
  { progress, signal }: { progress: Progress; signal: AbortSignal | undefined },
): Promise<string> {
  if (await engine.inspect("image", name)) return name;
  if (!build && name.startsWith(`${BUILT}:`)) {
    const message = "The tasks were proved in an image that was built from a Dockerfile, and it is not here.";
    const next = "Name the same file as environment.dockerfile or environment.devContainer, or build the tasks again.";
    throw new Fault("no-image", message, { next, fatal: true });
  }
  try {
    if (!build) return await engine.provide(name, { signal });
    progress({ type: "note", text: "Building the project's image." });
    await engine.ask(["build", "--force-rm", "--network=host", `--tag=${name}`, ...build], { signal });
    return name;
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const message = `The project's image cannot be had. ${error.message}`;
    throw new Fault("no-image", message, { log: error.log, next: error.next, fatal: true });
  }
}

function builtFrom({ dockerfile, context, args, target }: z.infer<typeof Build>, folder: string): ProjectImage {
  const file = resolve(folder, dockerfile);
  const contextFolder = resolve(folder, context);
  if (isWithin(homedir(), contextFolder))
    throw badSetting(`${file} would be built with your whole home folder in view.`, "Move it into the project.");
  return {
    name: `${BUILT}:${hashData([textOf(file), args, target ?? ""]).slice(0, 16)}`,
    build: [
      `--file=${file}`,
      ...Object.entries(args).map(([name, value]) => `--build-arg=${name}=${value}`),
      ...(target ? [`--target=${target}`] : []),
      contextFolder,
    ],
  };
}

function readDevContainer(file: string): z.infer<typeof DevContainer> {
  const next = "Name an image as environment.image, or a Dockerfile as environment.dockerfile.";
  const text = textOf(file);
  let data: unknown;
  try {
    // These files have comments and trailing commas.
    data = JSON.parse(jsonrepair(text));
  } catch (error) {
    throw badSetting(`${file} is not JSON: ${messageOf(error)}.`, next);
  }
  const described = DevContainer.safeParse(data).data;
  if (!described) throw badSetting(`${file} has neither an image nor build.dockerfile.`, next);
  return described;
}

function textOf(file: string): string {
  if (!existsSync(file))
    throw badSetting(`There is no file ${file} to make the project's image from.`, "Check the path.");
  return readFileSync(file, "utf8");
}

const pathOf = (written: string) => resolve(expandHome(written));
const badSetting = (message: string, next: string) => new UserError("bad-settings", message, next);
