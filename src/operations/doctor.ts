import { execFile } from "node:child_process";
import { promisify } from "node:util";
import PQueue from "p-queue";
import { checkAccess, usesLogin } from "../agents/hosting/choose-login.ts";
import { versionToRun } from "../agents/hosting/installation.ts";
import type { Program } from "../agents/programs/program.ts";
import { count } from "../common/words.ts";
import { tryContainer } from "../context/containers/try-container.ts";
import type { Context } from "../context/context.ts";
import { checkModel, resolveModel } from "../context/models.ts";
import { boxOptions, usesContainer } from "../context/sandbox-config.ts";
import { Fault, UserError } from "../domain/errors.ts";
import { chooseEngine, findBubblewrap, findEngine } from "../execution/sandboxes/choose-sandbox.ts";
import { ENGINES } from "../execution/sandboxes/containers/engine.ts";
import { accessTo } from "../models/access.ts";
import { listVariable, PROVIDERS, type Provider } from "../models/providers.ts";
import { findProgram } from "../system/find-program.ts";

export interface DoctorFinding {
  name: string;
  found: boolean;
  /** A version, a variable's name, or what is wrong. Never a key. */
  detail: string;
  /** What to do about it, if anything. */
  next: string | null;
}

export type Diagnosis = Record<"agents" | "keys" | "sandboxes" | "toolchains", DoctorFinding[]>;

const TOOLCHAINS = [
  { commands: ["git"], next: "Install git 2.32 or newer." },
  { commands: ["node"], next: "Put Node on the path, for Node projects." },
  { commands: ["npm"], next: "Install npm, for Node projects. It also fetches pnpm and yarn where they are needed." },
  { commands: ["python3"], next: "Install Python with its venv module, for Python projects." },
  { commands: ["go"], flag: "version", next: "Install Go, for Go projects." },
  { commands: ["cargo"], next: "Install Rust, for Rust projects." },
  { commands: ["javac"], flag: "-version", next: "Install a JDK, for Java projects." },
  { commands: ["mvn"], next: "Install Maven, for Java projects without its wrapper." },
  { commands: ["gradle"], next: "Install Gradle, for Java projects without its wrapper." },
  { commands: ["uv"], next: "Optional, for older Pythons: pip install uv" },
  {
    commands: ["micromamba", "mamba", "conda"],
    next: "Optional, for any missing or older toolchain from conda-forge: install micromamba.",
  },
];

/** Reports what this machine has. It calls no model, so a key that is found may still be wrong. */
export async function doctor(context: Context): Promise<Diagnosis> {
  const queue = new PQueue({ concurrency: 4 });
  const isInContainer = await usesContainer(context).catch(() => false);
  const [agents, toolchains, providers, models, sandboxes] = await Promise.all([
    queue.addAll(
      context.parts.programs.map(
        (program) => () => examine(program.name, () => agentFinding(context, program, isInContainer)),
      ),
    ),
    Promise.all(TOOLCHAINS.map((toolchain) => toolchainFinding(toolchain, isInContainer))),
    Promise.all(PROVIDERS.map((provider) => examine(provider.name, () => keyFinding(context, provider)))),
    Promise.all(
      Object.entries(context.settings.models).map(([name, { model }]) =>
        examine(name, async () => {
          checkModel(context, await resolveModel(context, name));
          return { found: true, detail: model, next: null };
        }),
      ),
    ),
    Promise.all([
      examine("bubblewrap", () => bubblewrapFinding(context)),
      ...ENGINES.map((name) => examine(name, () => engineFinding(context, name, isInContainer))),
    ]),
  ]);
  return { agents, keys: [...providers, ...models], sandboxes, toolchains };
}

async function examine(name: string, check: () => Promise<Omit<DoctorFinding, "name">>): Promise<DoctorFinding> {
  try {
    return { name, ...(await check()) };
  } catch (error) {
    if (!(error instanceof UserError || error instanceof Fault)) throw error;
    const detail = error.code === "no-agent-program" ? "not installed" : error.message;
    return { name, found: false, detail, next: error.next ?? null };
  }
}

async function bubblewrapFinding(context: Context) {
  const found = await findBubblewrap(boxOptions(context, []));
  const next =
    "On Linux, install the bubblewrap package and allow user namespaces. Docker or Podman can take its place. With no sandbox, agents need --unsandboxed, and so do tasks from a URL or an import.";
  return typeof found === "string"
    ? { found: false, detail: found, next }
    : { found: true, detail: await versionOf("bwrap"), next: null };
}

/** The engine that would do the jobs is really tried, which builds its image the first time. */
async function engineFinding(context: Context, name: (typeof ENGINES)[number], isInContainer: boolean) {
  const engine = await findEngine(name);
  const next = "Optional, for SWE-bench's images, for a project's own image, or in the place of bubblewrap.";
  if (typeof engine === "string") return { found: false, detail: engine, next };
  const chosen = isInContainer ? await chooseEngine(context.settings.sandbox) : undefined;
  if (typeof chosen !== "object" || chosen.name !== name)
    return { found: true, detail: await versionOf(name), next: null };
  await tryContainer(context, engine);
  return { found: true, detail: `${await versionOf(name)}, and a sandbox works in its container`, next: null };
}

async function agentFinding(context: Context, program: Program, isInContainer: boolean) {
  const found = await versionToRun(program, undefined, async () => isInContainer);
  if (isInContainer && !program.package)
    return { found: false, detail: "cannot be installed in a container", next: "Run it with --unsandboxed." };
  const version = isInContainer ? `${found.version}, installed in the container on first use` : found.version;
  if (!program.vendor) return { found: true, detail: version, next: null };
  const access = await examine(program.name, async () => {
    const model = await resolveModel(context, "", program.vendor);
    const byLogin = usesLogin(program, model);
    checkAccess(program, model, byLogin);
    return { found: true, detail: byLogin ? "with its own login" : "through the gateway", next: null };
  });
  return {
    found: true,
    detail: `${version}, ${access.found ? access.detail : "with no key or login"}`,
    next: access.next,
  };
}

async function keyFinding(context: Context, { name, keyVariables, endpointVariables, address }: Provider) {
  const model = await resolveModel(context, "", name);
  const keys = listVariable(keyVariables);
  if (!keys && model.endpoints.length === 0) {
    const next = address.startsWith("https:")
      ? `Export ${keyVariables[0]}.`
      : `Export ${endpointVariables[0]}, unless it runs at ${address}.`;
    return { found: false, detail: "not set", next };
  }
  accessTo(model);
  const where = model.endpoints.length > 0 ? `, for ${model.endpoints.join(", ")}` : "";
  return {
    found: true,
    detail: (keys ? `${count(keys.values.length, "key")} in ${keys.name}` : "no key") + where,
    next: null,
  };
}

async function toolchainFinding(
  { commands, flag, next }: (typeof TOOLCHAINS)[number],
  isInContainer: boolean,
): Promise<DoctorFinding> {
  const name = commands.find(findProgram) ?? (commands[0] as string);
  if (isInContainer && name !== "git") return { name, found: true, detail: "the container gets its own", next: null };
  const version = await versionOf(name, flag);
  return version
    ? { name, found: true, detail: version, next: null }
    : { name, found: false, detail: "not installed", next };
}

async function versionOf(command: string, flag = "--version"): Promise<string> {
  const { stdout } = await promisify(execFile)(command, [flag], { timeout: 30_000 }).catch(() => ({
    stdout: "",
  }));
  return /\d+(\.\d+)+/.exec(stdout)?.[0] ?? "";
}
