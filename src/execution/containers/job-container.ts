import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { waitAtMost } from "../../common/waiting.ts";
import { ClippedOutput } from "../sandboxes/clipped-output.ts";
import type { Engine } from "../sandboxes/containers/engine.ts";
import { CONTAINER_COMMAND, IN_CONTAINER } from "./layout.ts";
import { storageNameOf } from "./storage.ts";

/** How long the container has to end its jobs and remove their files, once its input is closed. */
export const CONTAINER_STOP_MS = 15_000;

/** What bubblewrap takes to make its namespaces. Unlike `--privileged`, these give the container none of the host's devices. */
const FOR_BUBBLEWRAP = [
  "--cap-add=SYS_ADMIN",
  "--security-opt=seccomp=unconfined",
  "--security-opt=apparmor=unconfined",
  "--security-opt=label=disable",
];
/** The engine covers parts of `/proc`, and the kernel then lets no sandbox mount one of its own. */
const START_SCRIPT = 'mount -t proc proc /proc && exec tini -- "$@"';

/** A running container that does jobs. Its standard input and output are the only way in and out. */
export interface JobContainer extends AsyncDisposable {
  input: Writable;
  output: Readable;
  /** What it and the engine have printed as errors. */
  log(): string;
}

/**
 * The container stands in for a Linux machine, and is not the sandbox: each command in it runs under bubblewrap.
 * It is shown no folder of the host. It ends when its input does, so also when we are killed.
 */
export function startJobContainer(engine: Engine, image: string, cache: string): JobContainer {
  const { name, client } = engine.attach([
    ...FOR_BUBBLEWRAP,
    "--network=host",
    "--pids-limit=-1",
    `--volume=${storageNameOf(cache)}:${IN_CONTAINER.cache}`,
    // A volume without a name is removed with its container.
    `--volume=${IN_CONTAINER.cache}/workspaces`,
    "--entrypoint=/bin/sh",
    image,
    "-c",
    START_SCRIPT,
    "sh",
    "node",
    `${IN_CONTAINER.package}/dist/cli/main.js`,
    CONTAINER_COMMAND,
  ]);
  const errors = new ClippedOutput();
  client.stderr.on("data", (chunk: Buffer) => errors.add(chunk));
  const exited = once(client, "close").catch(() => {});
  return {
    input: client.stdin,
    output: client.stdout,
    log: () => errors.toString(),
    async [Symbol.asyncDispose]() {
      client.stdin.end();
      await waitAtMost(2 * CONTAINER_STOP_MS, exited);
      if (client.exitCode === 0) return;
      await engine.remove(name).finally(() => client.kill());
    },
  };
}
