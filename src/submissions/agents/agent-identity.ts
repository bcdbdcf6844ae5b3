import { scryptSync } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { AgentParts } from "../../agents/agent.ts";
import { hashData } from "../../common/hash.ts";
import type { Context } from "../../context/context.ts";
import { mountPath, privatePaths } from "../../context/mounts.ts";
import type { Origin } from "../../domain/benchmark.ts";
import type { AgentSpec } from "../../domain/run.ts";
import { isWithin } from "../../execution/sandboxes/host-view.ts";
import { isSecretName } from "../../system/redact.ts";
import { withoutPasswords } from "../../system/secret-forms.ts";
import { ContentHashes } from "./content-hashes.ts";
import { type Identity, withStoredIdentity } from "./stored-identity.ts";

/** Identifies agents by the content of all that they get from this machine. */
export class AgentIdentities {
  private readonly hashes: ContentHashes;
  private readonly hidden: string[];
  private readonly identities = new Map<unknown, Identity>();

  constructor(
    private readonly context: Context,
    origins: Origin[],
  ) {
    const places = privatePaths(context, origins).filter((path) => existsSync(path));
    this.hidden = places.map((path) => realpathSync(path));
    this.hashes = new ContentHashes(join(context.cache, "agent-hashes"), this.hidden, context.signal);
  }

  /** The hash that stands for an agent's parts. The folders that the settings show to every workspace count too. */
  readonly identify = async (parts: AgentParts): Promise<string> => {
    const shared = this.context.settings.environment.mounts.map(mountPath).filter((path) => existsSync(path));
    const packages = parts.installed.filter((path) => !this.isSourceUnderTest(path));
    const named = await Promise.all([...parts.scripts, ...parts.mounts].map((path) => this.hashes.of(path)));
    const unnamed = await Promise.all([...packages, ...shared].map((path) => this.hashes.of(path)));
    const content = hashData([hashOfValues(parts.env), [...named, ...unnamed].map(({ hash }) => hash)]);
    const times = [...named.map((part) => part.packagesChangedAt), ...unnamed.map((part) => part.changedAt)];
    this.identities.set(content, { parts, packagesChangedAt: Math.max(0, ...times) });
    return content;
  };

  /** The spec under which the store keeps this agent's attempts. */
  async asStored(spec: AgentSpec): Promise<AgentSpec> {
    const identity = this.identities.get(spec.options.content);
    const hasStore = this.context.benchmarkNames().length > 0;
    return identity && hasStore ? withStoredIdentity(this.context.store, spec, identity) : spec;
  }

  /** The user's environment may hold the repository itself as an editable install, which the agent does not see. */
  private isSourceUnderTest(path: string): boolean {
    const real = realpathSync(path);
    const isInstalled = /\/(node_modules|site-packages)(\/|$)/.test(real) || existsSync(join(real, "pyvenv.cfg"));
    return !isInstalled && this.hidden.some((folder) => isWithin(real, folder));
  }
}

/**
 * A variable with another value makes another agent, but a new key or password does not. Specs are shared, and
 * any value may be a secret, so a slow hash keeps people from guessing it.
 */
function hashOfValues(env: string[]): string[] {
  const names = env.filter((name) => !isSecretName(name));
  if (names.length === 0) return [];
  const values = names.map((name) => withoutPasswords(process.env[name] ?? ""));
  const cost = { N: 2 ** 16, maxmem: 2 ** 27 };
  return [scryptSync(JSON.stringify(values), `repotrial ${names.join(" ")}`, 32, cost).toString("hex")];
}
