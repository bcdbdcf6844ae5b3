import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { configureGlobal } from "fast-check";

/** The product sees only what it takes to find programs and to reach the package registries. */
const KEPT =
  /^(PATH|TMPDIR|REPOTRIAL_TEST_.*|VITEST.*|NODE_EXTRA_CA_CERTS|SSL_CERT_.*|PIP_(CERT|INDEX_URL)|npm_config_registry|(https?|no)_proxy)$/i;

const root = process.env.REPOTRIAL_TEST_ROOT;
const pyenv = process.env.PYENV_ROOT ?? join(homedir(), ".pyenv");
const rustup = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
mkdirSync(join(root, "home"), { recursive: true });
Object.assign(process.env, {
  HOME: join(root, "home"),
  PYENV_ROOT: pyenv,
  RUSTUP_HOME: rustup,
  REPOTRIAL_CACHE: join(root, "cache"),
});
// No test reaches the user's own containers: Docker gets a socket that leads nowhere unless one is named for the tests, and Podman a store of its own.
const storage = join(root, "storage.conf");
const runRoot = join(root, "run");
if (!existsSync(storage))
  writeFileSync(
    storage,
    `[storage]\ndriver = "vfs"\ngraphroot = "${join(root, "containers")}"\nrunroot = "${runRoot}"\n`,
  );
Object.assign(process.env, {
  DOCKER_HOST: process.env.REPOTRIAL_TEST_DOCKER ?? `unix://${join(root, "no.sock")}`,
  CONTAINERS_STORAGE_CONF: storage,
});

configureGlobal({ seed: 20_250_101 });
