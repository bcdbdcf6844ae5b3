import { lstatSync, readlinkSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { AgentParts } from "../../agents/agent.ts";
import { hashBytes, hashData } from "../../common/hash.ts";
import { type AgentSpec, type Run, withDrafters } from "../../domain/run.ts";
import { readTranscript } from "../../domain/transcript.ts";
import type { Store } from "../../store/store.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { isSecretName } from "../../system/redact.ts";
import { NO_CONTENT, PACKAGES, SMALL_FILE } from "./content-hashes.ts";

export interface Identity {
  parts: AgentParts;
  /** When its installed packages last changed. `formerContent` does not cover them. */
  packagesChangedAt: number;
}

/**
 * Stores of format 3 know an agent by a hash that leaves out its installed packages. An agent takes over such a hash,
 * and with it the attempts, if the hash fits and no file of its packages has changed since the first of them began.
 * The choice is saved, so it outlasts an identical reinstall, and no other agent can take the same hash.
 */
export async function withStoredIdentity(store: Store, spec: AgentSpec, identity: Identity): Promise<AgentSpec> {
  const saved = store.result(keyOf(spec));
  if (typeof saved === "string") return withContent(spec, saved);
  const stored = (await formerSpec(store, spec, identity)) ?? spec;
  for (const alias of [spec, stored]) store.saveResult(keyOf(alias), "agent", stored.options.content);
  return stored;
}

const keyOf = (spec: AgentSpec) => hashData(["agent", spec]);
const withContent = (spec: AgentSpec, content: string) => ({ ...spec, options: { ...spec.options, content } });

async function formerSpec(store: Store, spec: AgentSpec, identity: Identity): Promise<AgentSpec | undefined> {
  const all = store.benchmarkNames().flatMap((name) => store.runs(name));
  const ofScaffold = all.filter(({ run }) => withDrafters(run.spec).some((agent) => agent.scaffold === spec.scaffold));
  if (ofScaffold.length === 0) return undefined;
  const former = withContent(spec, await formerContent(identity.parts));
  if (store.result(keyOf(former)) !== undefined) return undefined;
  const runs = ofScaffold.filter(({ run }) => withDrafters(run.spec).some((agent) => isVariantOf(agent, former)));
  if (runs.length === 0) return undefined;
  if (identity.packagesChangedAt === 0) return former;
  for (const run of runs) if ((await earliestStart(store, run)) < identity.packagesChangedAt) return undefined;
  return former;
}

/** A scaffold's variants and drafts are added to its spec. */
function isVariantOf(stored: AgentSpec, spec: AgentSpec): boolean {
  const options = Object.fromEntries(Object.keys(spec.options).map((name) => [name, stored.options[name]]));
  return hashData({ ...stored, options, drafts: undefined }) === hashData(spec);
}

/** The time of a run's first event. For an agent that printed nothing, only the age of the benchmark is known. */
async function earliestStart(store: Store, { id, run }: { id: string; run: Run }): Promise<number> {
  const works = store.attempts(id).flatMap(({ work }) => work ?? []);
  let earliest = Number.POSITIVE_INFINITY;
  for (const { transcript } of works) {
    const text = transcript ? (await store.blobs.get(transcript)).toString() : "";
    const [first] = readTranscript(text.slice(0, text.indexOf("\n") + 1));
    if (first) earliest = Math.min(earliest, Date.parse(first.at));
  }
  if (works.length === 0 || Number.isFinite(earliest)) return earliest;
  const query = "SELECT min(saved_at) AS savedAt FROM benchmarks WHERE name = ?";
  return Date.parse(store.sql.rows<{ savedAt: string }>(query, run.benchmark)[0]?.savedAt ?? "") || 0;
}

/** The hash of format 3. It must never change. */
async function formerContent({ env, scripts, mounts }: AgentParts): Promise<string> {
  const values = env.filter((name) => !isSecretName(name)).map((name) => process.env[name]);
  return hashData([values, await Promise.all([...scripts, ...mounts].map(formerFingerprint))]);
}

async function formerFingerprint(path: string): Promise<unknown> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() && stats.size <= SMALL_FILE) return hashBytes(await readFile(path));
  if (!stats?.isDirectory() || PACKAGES.test(basename(path))) return [stats?.size, stats?.mtimeMs];
  const parts = [];
  for (const entry of entriesOf(path).filter((inner) => !NO_CONTENT.test(basename(inner)))) {
    const isLink = lstatSync(entry).isSymbolicLink();
    parts.push(basename(entry), isLink ? readlinkSync(entry) : await formerFingerprint(entry));
  }
  return hashData(parts);
}
