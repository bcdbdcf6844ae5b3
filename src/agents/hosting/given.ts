import { existsSync, lstatSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { z } from "zod";
import { hashBytes, hashData } from "../../common/hash.ts";
import { UserError } from "../../domain/errors.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { isSecretName } from "../../system/redact.ts";
import { withoutPasswords } from "../../system/secret-forms.ts";
import type { AgentContext, AgentRequest } from "../agent.ts";
import { ownProgramsOf, programsOf } from "./command-programs.ts";
import { packagesOf } from "./installed-packages.ts";

/** What an agent is given of this machine, with a hash that stands for the content. */
export const HostInputs = z.object({ mounts: z.array(z.string()), env: z.array(z.string()), content: z.string() });
export type HostInputs = z.infer<typeof HostInputs>;

/** An agent is started by a shell `line`, or is a program that consists of the `installed` files and folders. */
export async function specifyGiven(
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

/** Equal on two machines that give an agent the same. Compiled programs and installed packages differ by machine, and are left out. */
export async function givenFootprint({ mounts, env }: HostInputs, scripts: string[] = []): Promise<string> {
  const texts = async (path: string): Promise<string[]> => {
    const stats = lstatSync(path);
    if (stats.isDirectory()) return isPackages(path) ? [] : (await Promise.all(ownEntries(path).map(texts))).flat();
    const bytes = stats.isFile() && stats.size <= LARGEST_READ && (await readFile(path));
    return bytes && !bytes.includes(0) ? [hashBytes(bytes)] : [];
  };
  const values = env.map((name) =>
    isSecretName(name) ? name in process.env : withoutPasswords(process.env[name] ?? ""),
  );
  const files = [...scripts, ...mounts].map((path) => (existsSync(path) ? texts(realpathSync(path)) : ["missing"]));
  return hashData([values, (await Promise.all(files)).flat().sort()]);
}

export function givenVariables(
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

const LARGEST_READ = 2 ** 20;

const isPackages = (folder: string) => /^(node_modules|site-packages)$/.test(basename(folder));
const ownEntries = (folder: string) =>
  entriesOf(folder).filter((one) => !/^(\.git|\.repotrial|__pycache__)$/.test(basename(one)));
