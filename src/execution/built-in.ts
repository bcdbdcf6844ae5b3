import { customEcosystem } from "./ecosystems/custom.ts";
import type { Ecosystem } from "./ecosystems/ecosystem.ts";
import { goEcosystem } from "./ecosystems/go/go.ts";
import { javaEcosystem } from "./ecosystems/java/java.ts";
import { nodeEcosystem } from "./ecosystems/node/node.ts";
import { pythonEcosystem } from "./ecosystems/python/python.ts";
import { rustEcosystem } from "./ecosystems/rust/rust.ts";
import { cargoTest } from "./runners/cargo-test.ts";
import { goTest } from "./runners/go-test.ts";
import { jest } from "./runners/jest.ts";
import { junit } from "./runners/junit.ts";
import { gradle, maven } from "./runners/jvm.ts";
import { mocha } from "./runners/mocha.ts";
import { nodeTest } from "./runners/node-test.ts";
import { pytest } from "./runners/pytest.ts";
import { script } from "./runners/script.ts";
import { vitest } from "./runners/vitest.ts";

/** They are named here and not in `index.ts`, since the helper in exported images needs them without the rest. */
export const RUNNERS = [pytest, vitest, jest, mocha, nodeTest, goTest, cargoTest, maven, gradle, junit, script];

/** The last ecosystem takes the projects that belong to none of the others. */
export function ecosystems(cache: string, signal: AbortSignal | undefined): Ecosystem[] {
  const known = [pythonEcosystem, nodeEcosystem, goEcosystem, rustEcosystem, javaEcosystem];
  return [...known.map((make) => make(cache, signal)), customEcosystem];
}
