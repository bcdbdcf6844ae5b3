import { existsSync, lstatSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { z } from "zod";
import { hashBytes, hashData } from "../../common/hash.ts";
import { UserError } from "../../domain/errors.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { isSecretName } from "../../system/redact.ts";
import { withoutPasswords } from "../../system/secret-forms.ts";
import type { AgentContext, AgentRequest, HostNeeds } from "../agent.ts";
import { installationOf, ownProgramsOf, programsOf, scriptsOf } from "./command-programs.ts";
import { packagesOf } from "./installed-packages.ts";

const LARGEST_READ = 2 ** 20;
const PACKAGE_FOLDER = /^(node_modules|site-packages)$/;
const IGNORED_ENTRY = /^(\.git|\.repotrial|__pycache__)$/;

/** The files and variables of this machine that an agent gets. `content` is a hash of what they hold. */
export const HostInputs = z.object({ mounts: z.array(z.string()), env: z.array(z.string()), content: z.string() });
export type HostInputs = z.infer<typeof HostInputs>;

/** An agent is started by a shell `line`, or is a program that consists of the `installed` files and folders. */
export async function specifyHostInputs(
  { mounts, env, identify }: AgentRequest,
  { line = "", installed = [] }: { line?: string; installed?: string[] } = {},
): Promise<HostInputs> {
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
  const packages = packagesOf(programsOf(line).files);
  const content = await identify({ env, mounts, scripts: ownProgramsOf(line), installed: [...installed, ...packages] });
  return { mounts, env, content };
}

/**
 * A hash that is equal on two machines which give an agent the same inputs. Compiled programs and installed packages
 * differ by machine, and are left out.
 */
export async function hostInputsFootprint({ mounts, env }: HostInputs, scripts: string[] = []): Promise<string> {
  const values = env.map((name) =>
    isSecretName(name) ? name in process.env : withoutPasswords(process.env[name] ?? ""),
  );
  const paths = [...scripts, ...mounts];
  const hashes = await Promise.all(
    paths.map((path) => (existsSync(path) ? hashTextFiles(realpathSync(path)) : ["missing"])),
  );
  return hashData([values, hashes.flat().sort()]);
}

/** A container gets the scripts that a shell line starts, and runs them on interpreters of its own. */
export function hostNeedsOf({ mounts, env }: HostInputs, line: string): HostNeeds {
  const scripts = scriptsOf(line);
  const path = programsOf(line).path.filter((folder) => scripts.some((script) => dirname(script) === folder));
  return { files: [...scripts, ...scripts.flatMap(installationOf), ...mounts], path, env };
}

async function hashTextFiles(path: string): Promise<string[]> {
  const stats = lstatSync(path);
  if (stats.isDirectory()) {
    if (PACKAGE_FOLDER.test(basename(path))) return [];
    const entries = entriesOf(path).filter((entry) => !IGNORED_ENTRY.test(basename(entry)));
    const hashes = await Promise.all(entries.map(hashTextFiles));
    return hashes.flat();
  }
  if (!stats.isFile() || stats.size > LARGEST_READ) return [];
  const bytes = await readFile(path);
  return bytes.includes(0) ? [] : [hashBytes(bytes)];
}

/** Returns the variables with their values, and adds the secret ones to `secrets`. */
export function hostInputVariables(
  { env }: HostInputs,
  { secrets }: Pick<AgentContext, "secrets">,
): Record<string, string> {
  for (const name of env) secrets.addVariable(name, process.env[name] ?? "");
  return Object.fromEntries(env.map((name) => [name, process.env[name] ?? ""]));
}

export async function exposureWarnings({ workspace }: AgentContext, mounts: string[]): Promise<string[]> {
  const copies = await workspace.exposedCopies([...new Set(mounts)]);
  return copies.map((path) => `The agent could read a later release of the project at ${path}.`);
}
