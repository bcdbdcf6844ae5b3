import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { configureGlobal } from "fast-check";

/** The product sees only what it takes to find programs and to reach the package registries. */
const KEPT =
  /^(PATH|TMPDIR|REPOTRIAL_TEST_.*|VITEST.*|NODE_EXTRA_CA_CERTS|SSL_CERT_.*|PIP_(CERT|INDEX_URL)|npm_config_registry|(https?|no)_proxy)$/i;

const root = process.env.REPOTRIAL_TEST_ROOT;
const pyenv = process.env.PYENV_ROOT ?? join(homedir(), ".pyenv");
for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
mkdirSync(join(root, "home"), { recursive: true });
Object.assign(process.env, { HOME: join(root, "home"), PYENV_ROOT: pyenv, REPOTRIAL_CACHE: join(root, "cache") });

configureGlobal({ seed: 20_250_101 });
