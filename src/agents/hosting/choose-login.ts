import { UserError } from "../../domain/errors.ts";
import type { ModelSpec } from "../../domain/model.ts";
import { accessTo, keyVariablesOf } from "../../models/access.ts";
import { listVariable } from "../../models/providers.ts";
import type { Program } from "../programs/program.ts";
import { hasLogin } from "./login-copy.ts";

/** Whether a program is to use its own login. A key or an endpoint comes first, unless the user said otherwise. */
export function usesLogin({ login, protocols, vendor }: Program, model: ModelSpec, wanted?: boolean): boolean {
  if (!login || model.provider !== vendor) return false;
  if (protocols.length === 0) return true;
  const hasApi = model.endpoints.length > 0 || model.keyVariable || listVariable(keyVariablesOf(model));
  return wanted ?? (!hasApi && hasLogin(login));
}

/** Throws unless the program can reach its model, by its own login or with a key. */
export function checkAccess({ name, login }: Program, model: ModelSpec, byLogin: boolean): void {
  if (byLogin && login) {
    if (!hasLogin(login)) throw new UserError("no-key", `${name} is not logged in.`, login.help);
    const unsupported = (["temperature", "maxOutputTokens"] as const).find((setting) => model[setting] !== undefined);
    if (unsupported || typeof model.reasoningEffort === "number") {
      const message = `${name} cannot be given ${unsupported ?? "a number as its reasoningEffort"} under its own login.`;
      throw new UserError("bad-model", message, "Take that setting out, or use a key.");
    }
    return;
  }
  try {
    accessTo(model);
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== "no-key" || !login) throw error;
    throw new UserError(error.code, error.message, `${error.next} Or use a subscription. ${login.help}`);
  }
}
