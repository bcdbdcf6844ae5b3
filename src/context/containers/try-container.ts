import { projectImageOf } from "../../execution/containers/project-image.ts";
import type { Engine } from "../../execution/sandboxes/containers/engine.ts";
import type { Context } from "../context.ts";
import { ContainerConnection } from "./connection.ts";

const notWithoutJobs = (): never => {
  throw new Error("A container that was given no job asked for a repository or a blob.");
};

/** Starts a container as a command would, which tries its sandbox, and ends it again. Throws what is wrong. */
export async function tryContainer(context: Context, engine: Engine): Promise<void> {
  const connection = await ContainerConnection.open({
    context,
    engine,
    projectImage: projectImageOf(context.settings.environment),
    resources: {
      blobs: { get: notWithoutJobs, put: notWithoutJobs },
      repository: notWithoutJobs,
      fetcherOf: notWithoutJobs,
    },
    mounts: [],
    hidden: [],
    jobs: undefined,
    signal: context.signal ?? new AbortController().signal,
  });
  await connection[Symbol.asyncDispose]();
}
