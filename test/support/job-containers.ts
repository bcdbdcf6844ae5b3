import { realpathSync } from "node:fs";
import { join } from "node:path";
import { storageNameOf } from "../../src/execution/containers/storage.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { BASE_IMAGE } from "./engines.ts";
import { folder, writeFiles } from "./repo.ts";

/** All tests of jobs in containers share this cache, and so one image and one volume. */
export const CACHE = join(process.env.REPOTRIAL_TEST_ROOT, "cache of containers");
export const VOLUME = storageNameOf(CACHE);

/** The variables of a user who has nothing but Node, git and this engine. */
export function bareMachine(engine) {
  const links = ["node", "git", engine.name].map((name) => [name, { link: realpathSync(findProgram(name)) }]);
  return {
    PATH: writeFiles(folder(), Object.fromEntries(links)),
    REPOTRIAL_CACHE: CACHE,
    REPOTRIAL_BASE_IMAGE: BASE_IMAGE,
    // Podman then builds the layers as its service does for Docker's client, and both use them.
    BUILDAH_FORMAT: "docker",
    DOCKER_BUILDKIT: "0",
  };
}

/** What the engine knows of the containers that a process of repotrial started. */
export async function containersOf(engine, pid) {
  const names = (await engine.ask(["ps", "--all", "--format={{.Names}}"])).split("\n").filter(Boolean);
  const described = await Promise.all(names.map((name) => engine.inspect("container", name)));
  return described.filter((container) => container?.Config.Labels?.["repotrial.owner"]?.endsWith(`:${pid}`));
}
