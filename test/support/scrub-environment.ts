import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { configureGlobal } from "fast-check";
import { noEngines } from "./engine-store.ts";

/** The product sees only what it takes to find programs and to reach the package registries. */
const KEPT =
  /^(PATH|TMPDIR|CONTAINERS_CONF|REPOTRIAL_TEST_.*|VITEST.*|NODE_EXTRA_CA_CERTS|SSL_CERT_.*|PIP_(CERT|INDEX_URL)|npm_config_registry|(https?|no)_proxy)$/i;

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
// Only the suites of engines.ts find an engine, so no other test pulls an image or reaches the user's containers.
Object.assign(process.env, noEngines(root));

configureGlobal({ seed: 20_250_101 });
