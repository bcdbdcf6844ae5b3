import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { parseJson, valueAt } from "../../../common/json.ts";
import { lastLine } from "../../../common/lines.ts";
import { Fault, messageOf } from "../../../domain/errors.ts";
import { isAlive } from "../../../system/scratch.ts";
import type { Command, Exit } from "../sandbox.ts";
import { supervise } from "../supervise.ts";
import { type ContainerEnding, endingIn } from "./ending.ts";

export const ENGINES = ["docker", "podman"] as const;

export interface Mount {
  source: string;
  target: string;
  isWritable?: boolean;
}

/** A container for one command. */
export interface Container {
  image: string;
  /** Flags of `create` that say what it may do. */
  flags: string[];
  mounts: Mount[];
  workdir: string;
  /** A shell script, by its path inside. */
  script: string;
  /** The file inside where the script reports its ending. */
  report: string;
  /** A folder of this machine to copy in before the start. Unlike a mount, that works wherever the engine runs. */
  copied?: Pick<Mount, "source" | "target"> | undefined;
  /** Undefined for no limit. */
  memoryMb: number | undefined;
}

const OWNER = "repotrial.owner";
const CLIENT_LIMITS = { seconds: 3600, memoryMb: 4096, outputMb: 64 };
const RATE_LIMIT = /toomanyrequests|too many requests|pull rate limit/i;

/** Docker or Podman, through its command line, which knows the user's contexts, machines and logins. */
export class Engine {
  constructor(
    readonly name: (typeof ENGINES)[number],
    private readonly program: string,
  ) {}

  /** Runs a command of the engine, and returns its standard output. Throws if it fails. */
  async ask(args: string[], { stdin = "", signal }: Pick<Command, "stdin" | "signal"> = {}): Promise<string> {
    let stdout = "";
    const onOutput: Command["onOutput"] = (stream, chunk) => {
      if (stream === "stdout") stdout += chunk;
    };
    const { code, output } = await this.supervised(args, { stdin, signal, onOutput, limits: CLIENT_LIMITS });
    if (code === 0) return stdout.trim();
    throw new Fault("sandbox-failed", `${this.name} ${args[0]} failed: ${lastLine(output)}`, { log: output });
  }

  /** What the engine knows of an image or a container. Undefined if it has none of that name. */
  async inspect(what: "image" | "container", name: string): Promise<unknown> {
    return valueAt(parseJson(await this.ask([what, "inspect", name]).catch(() => "")), "0");
  }

  /** Pulls an image unless it is here, and returns the name to use it by. The default platform is the engine's own. */
  async provide(
    image: string,
    { platform, signal }: { platform?: string; signal?: AbortSignal | undefined } = {},
  ): Promise<string> {
    if (!/^\w[\w.:@/-]*$/.test(image))
      throw new Fault("no-image", `"${image}" is not a valid image name.`, { retry: false });
    // Podman would ask which registry a short name means.
    const fullName = /^([^/]*[.:][^/]*|localhost)\//.test(image) ? image : `docker.io/${image}`;
    for (const name of [image, fullName]) if (await this.inspect("image", name)) return name;
    const flags = platform ? [`--platform=${platform}`] : [];
    await this.ask(["pull", "--quiet", ...flags, fullName], { signal }).catch((error: unknown) => {
      if (!(error instanceof Fault)) throw error;
      if (!RATE_LIMIT.test(error.log)) throw new Fault("no-image", error.message, error);
      const [registry] = fullName.split("/");
      const remedy = `Raise the limit with \`${this.name} login ${registry}\`, or wait, and run the same command again.`;
      const message = `${registry} refuses ${image}, since its rate limit for pulls is reached. ${remedy}`;
      throw new Fault("registry-rate-limit", message, { log: error.log, retry: false });
    });
    return fullName;
  }

  /** Creates a container. Disposing of the result removes it with all its processes. */
  async create(container: Omit<Container, "report">): Promise<{ name: string } & AsyncDisposable> {
    const { image, flags, mounts, workdir, script, memoryMb } = container;
    const name = `repotrial-${randomUUID()}`;
    const csvField = (text: string) => (/[,"\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const binds = mounts.map(({ source, target, isWritable }) =>
      [
        "--mount=type=bind",
        csvField(`source=${source}`),
        csvField(`target=${target}`),
        ...(isWritable ? [] : ["readonly"]),
      ].join(","),
    );
    const limits = memoryMb ? ["memory", "memory-swap"].map((flag) => `--${flag}=${Math.ceil(memoryMb)}m`) : [];
    await this.ask([
      "create",
      `--name=${name}`,
      `--label=${OWNER}=${hostname()}:${process.pid}`,
      "--interactive",
      "--pull=never",
      // Podman would wait ten seconds before it removes a container that still runs.
      "--stop-timeout=0",
      ...limits,
      "--log-driver=none",
      "--security-opt=label=disable",
      ...flags,
      ...binds,
      `--workdir=${workdir}`,
      "--entrypoint=/bin/sh",
      image,
      script,
    ]);
    return { name, [Symbol.asyncDispose]: () => this.remove(name) };
  }

  /** Runs a container to its end. One that broke is a fault, and no exit status of the command. */
  async run(container: Container, command: Omit<Command, "argv" | "env">): Promise<Exit> {
    const { copied, memoryMb } = container;
    const { signal } = command;
    signal?.throwIfAborted();
    await using created = await this.create(container);
    if (copied) await this.ask(["cp", `${copied.source}/.`, `${created.name}:${copied.target}`], { signal });
    // The memory that counts is the container's, which the engine limits.
    const limits = { ...command.limits, memoryMb: CLIENT_LIMITS.memoryMb };
    const exit = await this.supervised(["start", "--attach", "--interactive", created.name], { ...command, limits });
    if (exit.stopped) return exit;
    const ending = await this.endingOf(created.name, container);
    if (ending === "normal") return exit;
    if (ending === "memory-limit" && memoryMb) return { ...exit, stopped: "memory", killedBy: undefined };
    const why = ending ? "The engine's machine ran out of memory." : lastLine(exit.output);
    throw new Fault("sandbox-failed", `The container did not run to its end: ${why}`, { log: exit.output });
  }

  /**
   * Runs a container whose standard streams are those of the returned client. The engine removes it when it ends. `args` are
   * further flags of `run`, the image and its command.
   */
  attach(args: string[]): { name: string; client: ChildProcessWithoutNullStreams } {
    const name = `repotrial-${randomUUID()}`;
    const owner = `--label=${OWNER}=${hostname()}:${process.pid}`;
    const flags = [
      `--name=${name}`,
      owner,
      "--rm",
      "--interactive",
      "--pull=never",
      "--stop-timeout=0",
      "--log-driver=none",
    ];
    // In a group of its own it gets no Ctrl-C, so that the container has time to clean up.
    const client = spawn(this.program, ["run", ...flags, ...args], { cwd: "/", detached: true });
    return { name, client };
  }

  /** Removes the containers that a killed repotrial process left behind. */
  async removeOrphans(): Promise<void> {
    const names = await this.ask(["ps", "--all", "--format={{.Names}}", `--filter=label=${OWNER}`]);
    for (const name of names.split("\n").filter(Boolean)) {
      const labels = valueAt(await this.inspect("container", name), "Config.Labels") as
        | Record<string, string>
        | undefined;
      const [host, pid] = labels?.[OWNER]?.split(":") ?? [];
      if (host === hostname() && !isAlive(Number(pid))) await this.remove(name);
    }
  }

  private async endingOf(name: string, { report }: Container): Promise<ContainerEnding | undefined> {
    const reported = endingIn(await this.ask(["cp", `${name}:${report}`, "-"]).catch(() => ""));
    if (reported) return reported;
    // The kernel may have killed the script itself.
    return valueAt(await this.inspect("container", name), "State.OOMKilled") === true ? "memory-limit" : undefined;
  }

  /**
   * Throws if the container may still be running. One that has stopped only takes space, which is no reason to discard
   * its result: it gets a warning, and a later command tries again.
   */
  async remove(name: string): Promise<void> {
    try {
      await this.ask(["rm", "--force", "--volumes", name]);
    } catch (error) {
      const isListed = (...flags: string[]) =>
        this.ask(["ps", "--quiet", `--filter=name=${name}`, ...flags]).then(Boolean, () => true);
      if (!(await isListed("--all"))) return;
      const message = `A container is left. Remove it with \`${this.name} rm --force ${name}\`. ${messageOf(error)}`;
      if (await isListed()) throw new Fault("container-left", message, { retry: false });
      process.emitWarning(message);
    }
  }

  private supervised(args: string[], command: Omit<Command, "argv" | "env">): Promise<Exit> {
    // Podman's monitor must outlive its client. With a wrapper, `supervise` does not kill processes that left the
    // group.
    const wrapper = ["/usr/bin/env"];
    const env = process.env as Record<string, string>;
    return supervise({ ...command, argv: [this.program, ...args], env }, "/", wrapper);
  }
}
