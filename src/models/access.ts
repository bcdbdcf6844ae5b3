import { count } from "../common/words.ts";
import { UserError } from "../domain/errors.ts";
import { type ModelSpec, modelName } from "../domain/model.ts";
import { named } from "../domain/named.ts";
import { KEY_VARIABLES, listVariable, PROVIDERS, type Provider } from "./providers.ts";

/** One endpoint with one key. */
export interface Access {
  endpoint: string;
  /** Empty for a server that needs none. */
  key: string;
  /** Names the key in messages. */
  keyName: string;
  headers: Record<string, string>;
}

export function keyVariablesOf(model: ModelSpec): string[] {
  return model.keyVariable ? [model.keyVariable] : named(PROVIDERS, model.provider, "provider").keyVariables;
}

/** All variables that say how to log in to a provider. */
export const ACCESS_VARIABLES = [...KEY_VARIABLES, "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"];

/** Shorter values are dummy keys for local servers, such as `not-needed`, which other text may hold by chance. */
const SHORTEST_KEY = 16;

/** Every provider's key that this process holds. An agent that runs without a sandbox could come across any of them. */
export function keysInUse(model: ModelSpec | undefined): string[] {
  const variables = [...KEY_VARIABLES, model?.keyVariable ?? ""];
  return variables.flatMap((name) => listVariable([name])?.values ?? []).filter((key) => key.length >= SHORTEST_KEY);
}

/**
 * Pairs a model's endpoints with this process's keys, in order. A single endpoint or key is paired with all the others.
 */
export function accessTo(model: ModelSpec): Access[] {
  const provider = named(PROVIDERS, model.provider, "provider");
  const endpoints = model.endpoints.length > 0 ? model.endpoints : [provider.address];
  const variables = keyVariablesOf(model);
  const { name = variables[0] as string, values: keys = [] } = listVariable(variables) ?? {};
  const isHosted = provider.address.startsWith("https:") && endpoints.includes(provider.address);
  if (keys.length === 0 && (isHosted || model.keyVariable)) {
    throw new UserError("no-key", `There is no key for ${modelName(model)}.`, `Export ${name}, and run again.`);
  }
  if (keys.some((key) => !/^[\x21-\x7e]+$/.test(key))) {
    throw new UserError("no-key", `${name} holds a space or another character that no key has.`, "Export it again.");
  }
  if (keys.length > 1 && endpoints.length > 1 && keys.length !== endpoints.length) {
    const message = `${name} holds ${count(keys.length, "key")}, for ${count(endpoints.length, "endpoint")}.`;
    throw new UserError("unpaired-keys", message, "Give one key for all the endpoints, or one for each.");
  }
  return Array.from({ length: Math.max(endpoints.length, keys.length) }, (_, index) => {
    const key = keys[index] ?? keys[0] ?? "";
    return {
      endpoint: endpoints[index] ?? (endpoints[0] as string),
      key,
      keyName: keys.length > 1 ? `key ${index + 1} of ${name}` : name,
      headers: key ? authHeaders(provider, name, key) : {},
    };
  });
}

function authHeaders({ protocol }: Provider, variable: string, key: string): Record<string, string> {
  if (variable.endsWith("_AUTH_TOKEN")) return { authorization: `Bearer ${key}` };
  const headers = protocol.authorize(key);
  if (variable !== "OPENAI_API_KEY") return headers;
  const { OPENAI_ORG_ID: organisation, OPENAI_PROJECT_ID: project } = process.env;
  if (organisation) headers["openai-organization"] = organisation;
  if (project) headers["openai-project"] = project;
  return headers;
}
