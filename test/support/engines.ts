import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll } from "vitest";
import { ENGINES, Engine } from "../../src/execution/sandboxes/containers/engine.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { noEngines, storeVariables } from "./engine-store.ts";
import { suite } from "./needs.ts";
import { until } from "./product.ts";

/** An image in the user's Podman, as `.ci/make-base-image` makes it. */
export const BASE_IMAGE = process.env.REPOTRIAL_TEST_IMAGE;

const root = process.env.REPOTRIAL_TEST_ROOT;

/** The variables under which Podman works on the test run's store, in any suite. */
export function podmanEnvironment() {
  const { CONTAINER_HOST: _, ...others } = process.env;
  return { ...others, ...storeVariables(root) };
}

/**
 * A suite in which one engine answers, to the library and to the command lines that it starts. Docker is its client,
 * talking to a Podman service. `body` gets the `Engine`.
 */
export function withEngine(name, title, body, needs = []) {
  suite(`${title}, with ${name}`, [...new Set(["REPOTRIAL_TEST_IMAGE", "podman", name, ...needs])], () => {
    beforeAll(async () => {
      const stop = name === "docker" ? await startService() : usePodman();
      return async () => {
        Object.assign(process.env, noEngines(root));
        await stop?.();
      };
    });
    body(new Engine(name, findProgram(name)));
  });
}

export function forEachEngine(title, body, needs = []) {
  for (const name of ENGINES) withEngine(name, title, body, needs);
}

function usePodman() {
  delete process.env.CONTAINER_HOST;
  Object.assign(process.env, storeVariables(root));
}

async function startService() {
  const socket = join(mkdtempSync(join(root, "service-")), "s");
  const args = ["system", "service", "--time=600", `unix://${socket}`];
  const service = spawn("podman", args, { env: podmanEnvironment(), stdio: "ignore" });
  const ended = once(service, "exit");
  await until(() => existsSync(socket) || service.exitCode !== null);
  if (service.exitCode !== null) throw new Error("The Podman service did not start.");
  process.env.DOCKER_HOST = `unix://${socket}`;
  return async () => {
    service.kill();
    await ended;
  };
}

/** Builds a folder's Dockerfile into the test run's store, which both engines use. It pulls nothing. */
export async function buildImage(name, context) {
  await podman("build", "--pull-never", "--network=host", "--layers=false", `--tag=${name}`, context);
}

/** Runs Podman on the test run's store, and returns its standard output. */
export async function podman(...args) {
  return (await promisify(execFile)("podman", args, { env: podmanEnvironment() })).stdout;
}
