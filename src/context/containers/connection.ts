import { homedir } from "node:os";
import { join } from "node:path";
import type { HostNeeds } from "../../agents/agent.ts";
import { exchangeLogin } from "../../agents/hosting/login-copy.ts";
import { hashData } from "../../common/hash.ts";
import { listAt, textAt } from "../../common/json.ts";
import { lastLine } from "../../common/lines.ts";
import { memoUnlessFailed } from "../../common/memo.ts";
import { untilAborted } from "../../common/waiting.ts";
import { Fault } from "../../domain/errors.ts";
import { named } from "../../domain/named.ts";
import { type JobContainer, startJobContainer } from "../../execution/containers/job-container.ts";
import { provideJobImage } from "../../execution/containers/job-image.ts";
import { type ProjectImage, provideProjectImage } from "../../execution/containers/project-image.ts";
import type { Engine } from "../../execution/sandboxes/containers/engine.ts";
import { ACCESS_VARIABLES } from "../../models/access.ts";
import { ReplyCache } from "../../models/reply-cache.ts";
import type { Job, JobChannel } from "../../pipeline/jobs/job.ts";
import { SentJobs } from "../../pipeline/queues/container/job-calls.ts";
import { Peer } from "../../pipeline/queues/container/peer.ts";
import { Tunnel } from "../../pipeline/queues/container/tunnel.ts";
import { transferHandlers } from "../../pipeline/queues/remote/transfers.ts";
import { type Scratch, scratch } from "../../system/scratch.ts";
import type { Context } from "../context.ts";
import type { JobResources } from "../job-context.ts";
import type { ContainerCalls, ContainerTerms, HostCalls } from "./calls.ts";
import { hostNeedsOf } from "./host-needs.ts";
import { readRegistrySettings } from "./registry-copy.ts";
import { FileSender } from "./send-files.ts";

export interface ContainerRequest {
  context: Context;
  engine: Engine;
  projectImage: ProjectImage | undefined;
  resources: JobResources;
  mounts: string[];
  /** The host's folders that are never copied. */
  hidden: string[];
  jobs: number | undefined;
  signal: AbortSignal;
}

/**
 * The host's side of a container that does one command's jobs. The store and the cached replies stay here. Keys and registry
 * settings go through the container's input, and so are in no image, volume or command line.
 */
export class ContainerConnection implements AsyncDisposable {
  /** Resolves when the container has ended. */
  readonly closed: Promise<void>;
  private readonly peer: Peer<ContainerCalls>;
  private readonly jobs: SentJobs;
  private readonly files: FileSender;
  private readonly prepared = new Map<string, Promise<void>>();

  private constructor(
    private readonly request: ContainerRequest,
    private readonly container: JobContainer,
    private readonly packs: Scratch,
  ) {
    this.peer = new Peer(container.output, container.input, () => this.lostError());
    this.closed = this.peer.closed;
    this.jobs = new SentJobs(this.peer);
    this.files = new FileSender((copies) => this.peer.call("copy", copies), request.hidden);
    this.peer.answerWith(this.handlers());
  }

  /** Throws a fatal fault if the container cannot do jobs. */
  static async open(request: ContainerRequest): Promise<ContainerConnection> {
    const { context, engine, signal } = request;
    const { cache, progress } = context;
    const projectImage =
      request.projectImage && (await provideProjectImage(engine, request.projectImage, { progress, signal }));
    const image = await provideJobImage({ engine, cache, projectImage, progress, signal });
    const packs = await scratch(join(cache, "workspaces"));
    const connection = new ContainerConnection(request, startJobContainer(engine, image, cache), packs);
    try {
      await untilAborted(signal, connection.start(projectImage));
      return connection;
    } catch (error) {
      await connection[Symbol.asyncDispose]();
      if (!(error instanceof Fault) || error.fatal) throw error;
      const next = `Let ${engine.name} start containers with the capability SYS_ADMIN, or do without a sandbox by the setting \`sandbox: process\`.`;
      throw new Fault("no-sandbox", error.message, { log: error.log, next, fatal: true });
    }
  }

  async submit<Input, Result>(job: Job<Input, Result>, input: Input, channel: JobChannel): Promise<Result> {
    for (const needs of hostNeedsOf(this.request.context.parts, job, input))
      await memoUnlessFailed(this.prepared, hashData(needs), () => this.provide(needs));
    return this.jobs.submit(job, input, channel);
  }

  /** Asks the container to end its jobs. They still report what they spent. */
  stop(): void {
    this.peer.tell("stop", undefined);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.container[Symbol.asyncDispose]();
    await this.packs[Symbol.asyncDispose]();
  }

  private async start(projectImage: string | undefined): Promise<void> {
    const { context, jobs, mounts } = this.request;
    const { prices, priceList, retries, limits, cacheGb } = context.settings;
    const registries = await readRegistrySettings(undefined);
    await this.files.send([...mounts, ...registries.paths]);
    await this.peer.call("start", {
      settings: { prices, retries, limits, cacheGb, ...(priceList !== undefined && { priceList }) },
      jobs: jobs ?? context.settings.jobs,
      mounts,
      home: homedir(),
      variables: { ...registries.variables, ...valuesOf(ACCESS_VARIABLES) },
      registryFiles: registries.files,
      projectImage: projectImage === undefined ? undefined : await this.describe(projectImage),
    });
  }

  private async describe(localName: string): Promise<ContainerTerms["projectImage"]> {
    const image = await this.request.engine.inspect("image", localName);
    const variables = listAt(image, "Config.Env").map((line) => String(line).split(/=(.*)/s, 2));
    return {
      name: this.request.projectImage?.name ?? localName,
      id: textAt(image, "Id"),
      variables: Object.fromEntries(variables),
      workdir: textAt(image, "Config.WorkingDir"),
    };
  }

  private async provide({ files, env, path, program }: HostNeeds): Promise<void> {
    const { login } = program?.usesLogin ? this.programNamed(program.name) : {};
    const loginVariables = [login?.variable ?? [], login?.furtherVariables ?? []].flat();
    await this.files.send(files);
    await this.peer.call("setVariables", valuesOf([...env, ...loginVariables]));
    await this.peer.call("prepareAgent", { path, ...(program && { program }) });
  }

  private handlers(): HostCalls {
    const { context, resources } = this.request;
    const replies = new ReplyCache(join(context.cache, "replies"));
    return {
      ...new Tunnel(this.peer).handlers,
      ...this.jobs.handlers,
      ...transferHandlers(resources, this.packs.path),
      note: (text) => context.progress({ type: "note", text }),
      getReply: (key) => replies.get(key),
      putReply: ({ key, entry }) => replies.put(key, entry),
      syncLogin: ({ program, before, now }) => exchangeLogin(this.programNamed(program).login, before, now),
      copyWorkTree: async (id) => {
        const { workTree } = await resources.repository(id);
        if (!workTree) return undefined;
        const { variables, paths } = await readRegistrySettings(workTree);
        await this.files.send(paths);
        await this.peer.call("setVariables", variables);
        return workTree;
      },
    };
  }

  private programNamed(name: string) {
    return named(this.request.context.parts.programs, name, "agent");
  }

  private lostError(): Fault {
    const log = this.container.log();
    const cause = lastLine(log) || "The engine may have stopped, or its machine may have run out of memory.";
    return new Fault("sandbox-failed", `The container that does the jobs has ended. ${cause}`, { log });
  }
}

function valuesOf(names: string[]): Record<string, string> {
  return Object.fromEntries(
    names.flatMap((name) => (process.env[name] === undefined ? [] : [[name, process.env[name]]])),
  );
}
