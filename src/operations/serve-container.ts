import { setMaxListeners } from "node:events";
import { mkdir, rm, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import type { HostNeeds } from "../agents/agent.ts";
import { installProgram } from "../agents/hosting/install-program.ts";
import { memo, memoUnlessFailed } from "../common/memo.ts";
import { waitAtMost } from "../common/waiting.ts";
import { holdCache } from "../context/cache-lock.ts";
import type { ContainerCalls, ContainerTerms, HostCalls } from "../context/containers/calls.ts";
import { LoginMirror } from "../context/containers/login-mirror.ts";
import { openContainerSandbox, removeAbandonedInstalls } from "../context/containers/open-sandbox.ts";
import { writeRegistrySettings } from "../context/containers/registry-copy.ts";
import { Context, type Parts } from "../context/context.ts";
import { type JobResources, jobContext } from "../context/job-context.ts";
import { Fault } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import { CONTAINER_STOP_MS } from "../execution/containers/job-container.ts";
import { IN_CONTAINER } from "../execution/containers/layout.ts";
import { JOBS } from "../pipeline/jobs/jobs.ts";
import { channelOf, type JobOrder } from "../pipeline/queues/container/job-calls.ts";
import { Peer } from "../pipeline/queues/container/peer.ts";
import { Tunnel } from "../pipeline/queues/container/tunnel.ts";
import { embeddedQueue } from "../pipeline/queues/embedded-queue.ts";
import { STOPPED } from "../pipeline/queues/remote/protocol.ts";
import { Downloads } from "../pipeline/queues/remote/transfers.ts";
import { Clones } from "../repository/clones.ts";
import { writeCopies } from "../system/file-copies.ts";
import { sendAllThrough } from "../system/http.ts";

type Host = Peer<HostCalls>;
type Session = Pick<ContainerCalls, "prepareAgent" | "run"> & AsyncDisposable;

/** Inside a container: does the jobs that come on standard input, until that ends. */
export async function serveContainer(parts: Parts): Promise<void> {
  const host: Host = new Peer(process.stdin, process.stdout);
  const tunnel = new Tunnel(host);
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const stop = () => stopper.abort(new Fault(STOPPED, "The job was stopped."));
  let session: Session | undefined;
  const calls: Omit<ContainerCalls, keyof Session> = {
    ...tunnel.handlers,
    stop,
    copy: writeCopies,
    setVariables: (variables) => void Object.assign(process.env, variables),
    async start(terms) {
      Object.assign(process.env, terms.variables, { HOME: terms.home });
      await writeRegistrySettings(terms.registryFiles);
      sendAllThrough(await tunnel.listen());
      session = await openSession(parts, terms, host, stopper.signal);
      host.answerWith({ prepareAgent: session.prepareAgent, run: session.run });
    },
  };
  host.answerWith(calls);
  await host.closed;
  stop();
  await waitAtMost(CONTAINER_STOP_MS, Promise.resolve(session?.[Symbol.asyncDispose]()));
}

async function openSession(parts: Parts, terms: ContainerTerms, host: Host, signal: AbortSignal): Promise<Session> {
  const { cache, agents } = IN_CONTAINER;
  const context = new Context(parts, {
    cache,
    settings: terms.settings,
    signal,
    progress: (event) => event.type === "note" && host.tell("note", event.text),
  });
  await removeAbandonedInstalls();
  const hold = await holdCache(context);
  const { sandbox, imageSystem } = await openContainerSandbox(terms.projectImage);
  const copied = resourcesFrom(host, context);
  const resources: JobResources = {
    ...copied,
    async repository(id) {
      const repository = await copied.repository(id);
      await imageSystem?.hideCopiesOf(repository);
      return repository;
    },
  };
  const choice = { sandbox, hidden: [cache], projectImage: terms.projectImage };
  const queue = embeddedQueue(
    jobContext(context, choice, resources, terms.mounts, signal),
    context.jobsAtOnce(terms.jobs),
  );
  const logins = new Map<string, LoginMirror>();
  const syncLogins = () => Promise.all([...logins.values()].map((login) => login.sync()));
  await mkdir(agents);
  process.env.PATH += `:${agents}`;

  async function prepareAgent({ path, program: wanted }: Pick<HostNeeds, "path" | "program">): Promise<void> {
    for (const folder of path) process.env.PATH += `:${folder}`;
    if (!wanted) return;
    const program = named(parts.programs, wanted.name, "agent");
    const { file } = program.login ?? {};
    if (file && wanted.usesLogin)
      await memo(logins, program.name, () => new LoginMirror(program.name, file, host)).sync();
    if (wanted.version === undefined) return;
    const executable = await installProgram(program, wanted.version, {
      cache,
      progress: context.progress,
      sandbox,
      signal,
    });
    const link = join(agents, basename(executable));
    await rm(link, { force: true });
    await symlink(executable, link);
  }

  async function run(order: JobOrder): Promise<unknown> {
    try {
      return await queue.submit(named(JOBS, order.job, "job"), order.input, channelOf(order, host));
    } finally {
      await syncLogins();
    }
  }

  return {
    prepareAgent,
    run,
    async [Symbol.asyncDispose]() {
      await queue[Symbol.asyncDispose]();
      hold?.[Symbol.dispose]();
    },
  };
}

/** Blobs and replies stay on the host. Commits are copied into the volume. */
function resourcesFrom(host: Host, { cache, progress }: Context): JobResources {
  const downloads = new Downloads(host);
  const clones = new Clones(cache, progress);
  const workTrees = new Map<string, Promise<string>>();
  const copyWorkTree = async (id: string) => {
    const workTree = await host.call("copyWorkTree", id);
    // That is how a work tree is known.
    if (workTree) await mkdir(join(workTree, ".git"), { recursive: true });
    return workTree ?? "";
  };
  return {
    blobs: downloads.blobs,
    replies: {
      get: (key) => host.call("getReply", key),
      put: (key, entry) => host.call("putReply", { key, entry }),
    },
    fetcherOf: downloads.fetcherOf.bind(downloads),
    async repository(id) {
      const location = await memoUnlessFailed(workTrees, id, () => copyWorkTree(id));
      const clone = await clones.open({ id, name: "", location }, (target) => downloads.copy(id, target));
      await downloads.update(id, clone);
      return clone;
    },
  };
}
