import { customEcosystem } from "./ecosystems/custom.ts";
import type { Ecosystem } from "./ecosystems/ecosystem.ts";
import { nodeEcosystem } from "./ecosystems/node/node.ts";
import { pythonEcosystem } from "./ecosystems/python/python.ts";
import { jest } from "./runners/jest.ts";
import { junit } from "./runners/junit.ts";
import { mocha } from "./runners/mocha.ts";
import { nodeTest } from "./runners/node-test.ts";
import { pytest } from "./runners/pytest.ts";
import { vitest } from "./runners/vitest.ts";

/** They are named here and not in `index.ts`, since the helper in exported images needs them without the rest. */
export const RUNNERS = [pytest, vitest, jest, mocha, nodeTest, junit];

export function ecosystems(cache: string, signal: AbortSignal | undefined): Ecosystem[] {
  return [pythonEcosystem(cache, signal), nodeEcosystem(cache, signal), customEcosystem];
}
