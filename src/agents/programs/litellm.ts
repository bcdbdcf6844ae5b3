import { apiVariables, type GatewayApi } from "../hosting/connect.ts";
import type { ProgramSetup } from "./program.ts";

const API_PATHS = { openai: "/v1", anthropic: "", google: "/v1beta" };

/** The model's name, address and key, in the form that a program built on LiteLLM expects. */
export function litellm(setup: ProgramSetup): {
  name: string;
  base: string;
  key: string;
  variables: Record<string, string>;
} {
  const api = setup.api as GatewayApi;
  return {
    name: `${api.protocol === "google" ? "gemini" : api.protocol}/${setup.model.id}`,
    base: api.root + API_PATHS[api.protocol],
    key: api.key,
    variables: { ...apiVariables(api), LITELLM_LOCAL_MODEL_COST_MAP: "true", PYTHONUNBUFFERED: "1" },
  };
}
