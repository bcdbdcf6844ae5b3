import { hashData } from "../common/hash.ts";
import { memo } from "../common/memo.ts";
import { named } from "../domain/named.ts";
import type { AgentSpec } from "../domain/run.ts";
import { packageVersion } from "../system/version.ts";
import type { Parts } from "./context.ts";

/** The release with a hash of its parts, since a program can add its own. Workers must have the same version. */
export function versionOf({ kinds, scaffolds }: Parts): string {
  const parts = kinds.flatMap((kind) => [kind, ...kind.graders, ...(kind.checks ?? []), ...(kind.steps ?? [])]);
  const hash = hashData([parts.map(({ name, version }) => [name, version]), scaffolds.map(({ name }) => name)]);
  return `${packageVersion()}+${hash.slice(0, 8)}`;
}

/** Returns a function that tells what an agent takes from this machine. It looks once for each agent. */
export function footprints({ scaffolds }: Parts): (agent: AgentSpec) => Promise<string | undefined> {
  const known = new Map<string, Promise<string> | undefined>();
  return async (agent) =>
    memo(known, hashData(agent), () => named(scaffolds, agent.scaffold, "agent").footprint?.(agent));
}
