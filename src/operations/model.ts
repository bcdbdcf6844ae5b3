import type { Context } from "../context/context.ts";
import { resolveModel } from "../context/models.ts";
import { type ModelOptions, type OpenedModel, openSpec } from "../context/open-model.ts";

export async function openModel(context: Context, name: string, options: ModelOptions): Promise<OpenedModel> {
  return openSpec(context, await resolveModel(context, name), options);
}
