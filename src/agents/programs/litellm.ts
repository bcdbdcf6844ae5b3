import { type Api, apiVariables } from "../hosting/connect.ts";
import type { ProgramSetup } from "./program.ts";

/** How a program that is built on LiteLLM is told of its model. */
export function litellm({ model, api: given }: ProgramSetup): {
  name: string;
  base: string;
  key: string;
  variables: Record<string, string>;
} {
  const api = given as Api;
  return {
    name: `${api.protocol === "google" ? "gemini" : api.protocol}/${model.id}`,
    base: api.root + { openai: "/v1", anthropic: "", google: "/v1beta" }[api.protocol],
    key: api.key,
    variables: { ...apiVariables(api), LITELLM_LOCAL_MODEL_COST_MAP: "true", PYTHONUNBUFFERED: "1" },
  };
}
