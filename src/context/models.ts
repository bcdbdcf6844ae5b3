import { checkAccess, usesLogin } from "../agents/hosting/choose-login.ts";
import { versionToRun } from "../agents/hosting/installation.ts";
import { programBackend, vendorModel } from "../agents/program-backend.ts";
import { UserError } from "../domain/errors.ts";
import { type ModelSpec, modelName } from "../domain/model.ts";
import { named } from "../domain/named.ts";
import { NO_TOKENS } from "../domain/usage.ts";
import type { Sandbox } from "../execution/sandboxes/sandbox.ts";
import { Shell } from "../execution/workspace/shell.ts";
import { accessTo } from "../models/access.ts";
import { Models, type ProgramBackend } from "../models/models.ts";
import { parseModel } from "../models/parse-model.ts";
import { Prices, unknownPrice } from "../models/prices.ts";
import type { Replies } from "../models/reply-cache.ts";
import type { Context } from "./context.ts";
import { usesContainer } from "./sandbox-config.ts";

export function openModels(context: Context, sandboxOf: () => Promise<Sandbox>, replies?: Replies): Models {
  const startProgram: ProgramBackend = async (spec, use, models) => {
    const sandbox = await sandboxOf();
    const openShell = async (signal: AbortSignal) =>
      new Shell(await sandbox.open(), { isolation: sandbox.isolation, limits: context.settings.limits, signal });
    return programBackend(named(context.parts.programs, spec.provider, "model"), spec, { ...use, models }, openShell);
  };
  return new Models(context.settings, context.cache, startProgram, replies);
}

/** Reads a model's name. `vendor` is the provider of an id that names none. */
export async function resolveModel(context: Context, text: string, vendor?: string): Promise<ModelSpec> {
  const programs = context.parts.programs.filter(({ servesAsModel }) => servesAsModel);
  const spec = parseModel(text, { named: context.settings.models, programs: programs.map(({ name }) => name), vendor });
  const program = programs.find(({ name }) => name === spec.provider);
  if (!program) return spec;
  const { endpoints } = parseModel("", { named: {}, programs: [], vendor: program.vendor });
  const { version } = await versionToRun(program, undefined, () => usesContainer(context));
  return { ...spec, endpoints, version };
}

/** The provider's model that is billed for a model, which differs where an agent program serves as one. */
function billedModel({ parts }: Context, spec: ModelSpec): ModelSpec {
  const program = parts.programs.find(({ name, servesAsModel }) => servesAsModel && name === spec.provider);
  return program ? vendorModel(program, spec) : spec;
}

/** The billed model. A program's default or alias is replaced by the model that it was last seen to stand for. */
export function likelyModel(context: Context, spec: ModelSpec): ModelSpec {
  const billed = billedModel(context, spec);
  const { aliases = {} } = context.parts.programs.find(({ vendor }) => vendor === billed.provider) ?? {};
  return { ...billed, id: Object.hasOwn(aliases, billed.id) ? (aliases[billed.id] as string) : billed.id };
}

/** Throws unless there is a key or a login for the model. It calls nothing. */
export function checkModel(context: Context, spec: ModelSpec): void {
  const program = context.parts.programs.find(({ name }) => name === spec.provider);
  const model = billedModel(context, spec);
  if (program) checkAccess(program, model, usesLogin(program, model));
  else accessTo(model);
}

/** Throws unless the model can call tools, and has a sandbox for them. `noSandbox` says why there is none. */
export function checkToolCallingModel({ parts }: Context, spec: ModelSpec, noSandbox: string | undefined): void {
  if (parts.programs.some(({ name }) => name === spec.provider))
    throw new UserError("wrong-model", `${spec.provider} cannot call our tools.`, "Name a model as PROVIDER/ID.");
  if (!noSandbox) return;
  const next = "Install bubblewrap, Docker or Podman, or pass --unsandboxed to let it run commands on this machine.";
  throw new UserError("no-sandbox", `There is no sandbox for the model to work in. ${noSandbox}`, next);
}

/** Throws unless the model's calls can be counted against a limit on money. */
export async function checkPrice(context: Context, model: ModelSpec): Promise<void> {
  // What a program's alias stands for is known only at its first call, and is checked again then.
  const likely = likelyModel(context, model);
  const prices = await Prices.load(context.settings.prices);
  const { cost, standIn } = prices.charge(likely, NO_TOKENS);
  if (cost !== null) return;
  const error = unknownPrice(modelName(likely));
  if (standIn === undefined) throw error;
  const text = `The price of ${modelName(likely)} is unknown, so limits count it at twice that of ${prices.sibling(likely)}. ${error.next}`;
  context.progress({ type: "note", text });
}
