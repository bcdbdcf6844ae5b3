import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** Variables under which neither Docker nor Podman answers. */
export function noEngines(root) {
  const nowhere = `unix://${join(root, "no.sock")}`;
  return { DOCKER_HOST: nowhere, CONTAINER_HOST: nowhere };
}

/** Variables that give Podman the test run's own store. */
export function storeVariables(root) {
  return {
    CONTAINERS_STORAGE_CONF: join(root, "storage.conf"),
    CONTAINERS_REGISTRIES_CONF: join(root, "registries.conf"),
  };
}

/**
 * Sets up a store that goes away with the test run. It can read the user's images, which is how it finds the base image.
 * The public registries are blocked, and one on loopback needs no TLS.
 */
export function configureStore(root) {
  const { graphDriverName, graphRoot } = JSON.parse(execFileSync("podman", ["info", "--format={{json .Store}}"]));
  const files = storeVariables(root);
  const own = JSON.stringify(join(root, "containers"));
  writeFileSync(
    files.CONTAINERS_STORAGE_CONF,
    `[storage]
driver = "${graphDriverName}"
graphroot = ${own}
rootless_storage_path = ${own}
runroot = ${JSON.stringify(join(root, "run"))}
[storage.options]
additionalimagestores = [${JSON.stringify(graphRoot)}]
[storage.options.overlay]
skip_mount_home = "true"
`,
  );
  const blocked = ["*.io", "*.com", "*.org", "*.dev"].map(
    (hosts) => `[[registry]]\nprefix = "${hosts}"\nblocked = true\n`,
  );
  const loopback = '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n';
  writeFileSync(files.CONTAINERS_REGISTRIES_CONF, [...blocked, loopback].join(""));
}
