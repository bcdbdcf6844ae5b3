import { valueAt } from "../common/json.ts";
import { memo } from "../common/memo.ts";
import { Environment, IMAGE } from "../domain/environment.ts";
import { UserError } from "../domain/errors.ts";
import { Task } from "../domain/task.ts";
import type { ProjectImage } from "../execution/containers/project-image.ts";
import type { SandboxChoice } from "../execution/sandboxes/choose-sandbox.ts";
import { embeddedQueue } from "../pipeline/queues/embedded-queue.ts";
import type { Queue } from "../pipeline/queues/queue.ts";
import { ContainerConnection } from "./containers/connection.ts";
import type { Context } from "./context.ts";
import { type JobResources, jobContext } from "./job-context.ts";
import { engineForProjectImage } from "./sandbox-config.ts";

export interface LocalJobs {
  choice: SandboxChoice;
  resources: JobResources;
  mounts: string[];
  /** The image that the settings name. */
  projectImage: ProjectImage | undefined;
  /** How many run at once, if the user said. */
  jobs: number | undefined;
  signal: AbortSignal;
}

/**
 * Does jobs on this machine. They run in this process, or else in a container: where that is the sandbox, and where the
 * project has an image of its own. A container is started for each image, at its first job.
 */
export function localQueue(context: Context, local: LocalJobs): Queue {
  const { choice, resources, mounts, projectImage: fromSettings, jobs, signal } = local;
  const inProcess = embeddedQueue(jobContext(context, choice, resources, mounts, signal), context.jobsAtOnce(jobs));
  const current = new Map<string, Promise<ContainerConnection>>();
  const all: ContainerConnection[] = [];

  async function connect(projectImage: ProjectImage | undefined): Promise<ContainerConnection> {
    const engine = choice.engine ?? (await engineForProjectImage(context));
    const hidden = choice.hidden ?? [];
    const request = { context, engine, projectImage, resources, mounts, hidden, jobs, signal };
    const connection = await ContainerConnection.open(request);
    all.push(connection);
    signal.addEventListener("abort", () => connection.stop());
    // A job that lost its container is tried again, in a new one.
    void connection.closed.then(() => current.delete(projectImage?.name ?? ""));
    signal.throwIfAborted();
    return connection;
  }

  return {
    width: inProcess.width,
    async submit(job, input, channel) {
      const environment = Environment.safeParse(valueAt(input, "task.environment")).data;
      const projectImage = environment ? imageOfTask(environment, fromSettings) : fromSettings;
      const isPlain = valueAt(input, "isolation") === "process";
      if (isPlain && environment && projectImage) throw needsItsImage(projectImage);
      const needsContainer = choice.engine !== undefined || projectImage !== undefined;
      if (isPlain || !needsContainer || (choice.images && runsInTaskImage(context, input, environment)))
        return inProcess.submit(job, input, channel);
      const connection = await memo(current, projectImage?.name ?? "", () => connect(projectImage));
      return connection.submit(job, input, channel);
    },
    async [Symbol.asyncDispose]() {
      await Promise.allSettled(current.values());
      await Promise.all([inProcess, ...all].map((part) => part[Symbol.asyncDispose]()));
    },
  };
}

/** A task keeps the image that it was proved in. The settings may say how to build it. */
function imageOfTask({ recipe }: Environment, fromSettings: ProjectImage | undefined): ProjectImage | undefined {
  if (recipe.image === undefined) return undefined;
  return recipe.image === fromSettings?.name ? fromSettings : { name: recipe.image };
}

/** The containers of such tasks are started from this process. */
function runsInTaskImage({ parts }: Context, input: unknown, environment: Environment | undefined): boolean {
  if (environment) return environment.recipe.ecosystem === IMAGE;
  const task = Task.safeParse(valueAt(input, "task")).data;
  const graders = parts.kinds.find(({ name }) => name === task?.kind)?.graders;
  return Boolean(task && graders?.find(({ name }) => name === task.grader)?.hasImage?.(task));
}

function needsItsImage({ name }: ProjectImage): UserError {
  const message = `The tasks were proved in the image ${name}, and so cannot run as plain processes.`;
  return new UserError(
    "no-sandbox",
    message,
    "Start Docker or Podman, and leave out --unsandboxed and `sandbox: process`.",
  );
}
