import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { z } from "zod";
import { UserError } from "../../core/errors.ts";
import { hashBytes, hashData } from "../../core/hash.ts";
import { entriesOf } from "../../core/host-paths.ts";
import { isSecretName } from "../../core/redact.ts";
import type { AgentContext, AgentRequest } from "../agent.ts";

/** What an agent is given of this machine, with a hash that stands for the content. */
export const Given = z.object({ mounts: z.array(z.string()), env: z.array(z.string()), content: z.string() });
export type Given = z.infer<typeof Given>;

/** An edited script is another agent. So is one whose variables say something else, though not one with a new key. */
export async function specifyGiven({ mounts, env }: AgentRequest, scripts: string[] = []): Promise<Given> {
  if (env.some((name) => !/^\w+$/.test(name))) {
    throw new UserError(
      "bad-variable",
      "--env takes only the name of a variable.",
      "Export the value, and pass its name.",
    );
  }
  const unset = env.find((name) => process.env[name] === undefined);
  if (unset)
    throw new UserError("unset-variable", `The agent's variable ${unset} is not set.`, "Export it, and run again.");
  const values = env.filter((name) => !isSecretName(name)).map((name) => process.env[name]);
  return { mounts, env, content: hashData([values, await Promise.all([...scripts, ...mounts].map(fingerprint))]) };
}

/** Equal on two machines that give an agent the same. Compiled programs and installed packages differ by machine, and are left out. */
export async function givenFootprint({ mounts, env }: Given, scripts: string[] = []): Promise<string> {
  const texts = async (path: string): Promise<string[]> => {
    const stats = lstatSync(path);
    if (stats.isDirectory()) return isPackages(path) ? [] : (await Promise.all(ownEntries(path).map(texts))).flat();
    const bytes = stats.isFile() && stats.size <= LARGEST_READ && (await readFile(path));
    return bytes && !bytes.includes(0) ? [hashBytes(bytes)] : [];
  };
  const values = env.map((name) => (isSecretName(name) ? name in process.env : process.env[name]));
  const files = [...scripts, ...mounts].map((path) => (existsSync(path) ? texts(realpathSync(path)) : ["missing"]));
  return hashData([values, (await Promise.all(files)).flat().sort()]);
}

export function givenVariables({ env }: Given, { secrets }: Pick<AgentContext, "secrets">): Record<string, string> {
  for (const name of env) secrets.addVariable(name, process.env[name] ?? "");
  return Object.fromEntries(env.map((name) => [name, process.env[name] ?? ""]));
}

export async function exposureWarnings({ workspace }: AgentContext, mounts: string[]): Promise<string[]> {
  const copies = await workspace.exposedCopies([...new Set(mounts)]);
  return copies.map((path) => `The agent could read a later release of the project at ${path}.`);
}

const LARGEST_READ = 2 ** 20;

const isPackages = (folder: string) => /^(node_modules|site-packages)$/.test(basename(folder));
const ownEntries = (folder: string) =>
  entriesOf(folder).filter((one) => !/^(\.git|\.repotrial|__pycache__)$/.test(basename(one)));

/** Stands for the content of a file or a folder. Large files and installed packages are told by their size and time. */
async function fingerprint(path: string): Promise<unknown> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() && stats.size <= LARGEST_READ) return hashBytes(await readFile(path));
  if (!stats?.isDirectory() || isPackages(path)) return [stats?.size, stats?.mtimeMs];
  const parts = [];
  for (const entry of ownEntries(path)) {
    parts.push(basename(entry), lstatSync(entry).isSymbolicLink() ? readlinkSync(entry) : await fingerprint(entry));
  }
  return hashData(parts);
}
