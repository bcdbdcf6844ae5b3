import { hashData } from "../common/hash.ts";
import { memo } from "../common/memo.ts";
import { named } from "../domain/named.ts";
import type { AgentSpec } from "../domain/run.ts";
import { packageVersion } from "../system/version.ts";
import type { Parts } from "./context.ts";

/** The release, and a mark of its parts, since a program can add its own. Machines that work together must agree on it. */
export function versionOf({ kinds, scaffolds }: Parts): string {
  const parts = kinds.flatMap((kind) => [kind, ...kind.graders, ...(kind.checks ?? []), ...(kind.steps ?? [])]);
  const mark = hashData([parts.map(({ name, version }) => [name, version]), scaffolds.map(({ name }) => name)]);
  return `${packageVersion()}+${mark.slice(0, 8)}`;
}

/** What each agent takes from this machine, worked out once. */
export function footprints({ scaffolds }: Parts): (agent: AgentSpec) => Promise<string | undefined> {
  const known = new Map<string, Promise<string> | undefined>();
  return async (agent) =>
    memo(known, hashData(agent), () => named(scaffolds, agent.scaffold, "agent").footprint?.(agent));
}
