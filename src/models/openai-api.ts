import type { ModelSpec } from "../domain/model.ts";

export type OpenAiApi = NonNullable<ModelSpec["api"]>;

/** From GPT-6 on, OpenAI's models reason and call tools only through Responses. A proxy may put a prefix on the name. */
const NEEDS_RESPONSES_FOR_TOOLS = /(^|[/_-])gpt-([6-9]|[12]\d)(?![\db])/;

/** The API to try first. OpenAI itself speaks Responses, and most other servers only Chat Completions. */
export function likelyApi({ provider, id, endpoints, api }: ModelSpec, hasTools: boolean): OpenAiApi {
  if (api) return api;
  if (provider !== "openai") return "chat";
  const isOpenAi = endpoints.length === 0;
  return isOpenAi || (hasTools && NEEDS_RESPONSES_FOR_TOOLS.test(id)) ? "responses" : "chat";
}
