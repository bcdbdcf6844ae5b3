import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { parseJson, valueAt } from "../../../common/json.ts";
import { lastLine } from "../../../common/lines.ts";
import { Fault } from "../../../domain/errors.ts";
import { isAlive } from "../../../system/scratch.ts";
import type { Command, Exit } from "../sandbox.ts";
import { supervise } from "../supervise.ts";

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
  /** Undefined for no limit. */
  memoryMb: number | undefined;
}

const OWNER = "repotrial.owner";
const CLIENT_LIMITS = { seconds: 3600, memoryMb: 4096, outputMb: 64 };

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
      throw new Fault("no-image", `"${image}" is no name of an image.`, { retry: false });
    // Podman would ask which registry a short name means.
    const fullName = /^([^/]*[.:][^/]*|localhost)\//.test(image) ? image : `docker.io/${image}`;
    for (const name of [image, fullName]) if (await this.inspect("image", name)) return name;
    const flags = platform ? [`--platform=${platform}`] : [];
    await this.ask(["pull", "--quiet", ...flags, fullName], { signal }).catch((error: unknown) => {
      throw error instanceof Fault ? new Fault("no-image", error.message, error) : error;
    });
    return fullName;
  }

  /** Creates a container. Disposing of the result removes it with all its processes. */
  async create(container: Container): Promise<{ name: string } & AsyncDisposable> {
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

  /**
   * `hasEnded` tells whether the script reached its end. That tells a command that failed from a container that broke.
   */
  async run(container: Container, command: Omit<Command, "argv" | "env">, hasEnded: () => boolean): Promise<Exit> {
    await using created = await this.create(container);
    // The memory that counts is the container's, which the engine limits.
    const limits = { ...command.limits, memoryMb: CLIENT_LIMITS.memoryMb };
    const exit = await this.supervised(["start", "--attach", "--interactive", created.name], { ...command, limits });
    if (exit.stopped) return exit;
    // The kernel may kill one process of many, and the script may still end successfully.
    const isOutOfMemory = valueAt(await this.inspect("container", created.name), "State.OOMKilled") === true;
    if (isOutOfMemory && container.memoryMb) return { ...exit, stopped: "memory" };
    if (!isOutOfMemory && hasEnded()) return exit;
    const why = isOutOfMemory ? "The engine's machine ran out of memory." : lastLine(exit.output);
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
    const ids = (await this.ask(["ps", "--all", "--quiet", `--filter=label=${OWNER}`])).split("\n").filter(Boolean);
    for (const id of ids) {
      const labels = valueAt(await this.inspect("container", id), "Config.Labels") as
        | Record<string, string>
        | undefined;
      const [host, pid] = labels?.[OWNER]?.split(":") ?? [];
      if (host === hostname() && !isAlive(Number(pid))) await this.remove(id);
    }
  }

  async remove(...names: string[]): Promise<void> {
    const immediately = this.name === "podman" ? ["--time=0"] : [];
    await this.ask(["rm", "--force", "--volumes", ...immediately, ...names]).catch(() => {});
  }

  private supervised(args: string[], command: Omit<Command, "argv" | "env">): Promise<Exit> {
    // Podman's monitor must outlive its client. With a wrapper, `supervise` does not kill processes that left the
    // group.
    const wrapper = ["/usr/bin/env"];
    const env = process.env as Record<string, string>;
    return supervise({ ...command, argv: [this.program, ...args], env }, "/", wrapper);
  }
}
