import { fieldsAt, isFields, listAt, numberAt, textAt, valueAt } from "../../common/json.ts";
import { type ApiRoute, definedFields, isWebAddress, partsOf, textsAt, type WireProtocol } from "./protocol.ts";

const counts: ApiRoute["counts"] = ({ usageMetadata: usage }) => {
  if (!isFields(usage)) return undefined;
  const reasoning = numberAt(usage, "thoughtsTokenCount");
  return {
    input: numberAt(usage, "promptTokenCount") + numberAt(usage, "toolUsePromptTokenCount"),
    cacheRead: numberAt(usage, "cachedContentTokenCount"),
    output: numberAt(usage, "candidatesTokenCount") + reasoning,
    reasoning,
  };
};

const generate: ApiRoute = {
  path: /^\/v1(?:beta|alpha)?\/models\/([\w.-]+):(?:streamG|g)enerateContent$/,
  isReply: (reply) => ["candidates", "promptFeedback", "usageMetadata"].some((name) => name in reply),
  counts,
  output(reply) {
    const parts = listAt(reply, "candidates.0.content.parts").filter((part) => !valueAt(part, "thought"));
    const blockReason = textAt(reply, "promptFeedback.blockReason");
    return {
      text: textsAt(parts, "text"),
      hasToolCall: parts.some((part) => valueAt(part, "functionCall")),
      refusal: blockReason && `The prompt was blocked (${blockReason}).`,
      reason: textAt(reply, "candidates.0.finishReason"),
    };
  },
  ends: (event) => Boolean(textAt(event, "candidates.0.finishReason") || textAt(event, "promptFeedback.blockReason")),
  applySettings(body, { temperature, maxOutputTokens, reasoningEffort: effort }) {
    const thinking = typeof effort === "number" ? { thinkingBudget: effort } : { thinkingLevel: effort };
    const includeThoughts = valueAt(body, "generationConfig.thinkingConfig.includeThoughts");
    const thinkingConfig = effort === undefined ? undefined : { includeThoughts, ...thinking };
    const settings = definedFields({ temperature, maxOutputTokens, thinkingConfig });
    if (Object.keys(settings).length === 0) return body;
    return { ...body, generationConfig: { ...fieldsAt(body, "generationConfig"), ...settings } };
  },
};

const embed: ApiRoute = {
  path: /^\/v1(?:beta|alpha)?\/models\/([\w.-]+):(?:embedContent|batchEmbedContents)$/,
  isReply: (reply) => "embedding" in reply || "embeddings" in reply,
  counts,
};

/** The Gemini API, which takes each name in two spellings. An endpoint is its root, without a version. */
export const google: WireProtocol = {
  name: "google",
  routes: [generate, embed],
  free: /^GET \/v1(beta|alpha)?\/models(\/[\w.-]+)?$|^POST \/v1(beta|alpha)?\/models\/[\w.-]+:countTokens$/,
  headers: /^x-goog-api-client$/,
  url: (endpoint, path) => endpoint + path,
  authorize: (key) => ({ "x-goog-api-key": key }),
  forbidden(body) {
    const names = [body.tools].flat().flatMap((tool) => Object.keys(fieldsAt(tool, "")));
    const tool = names.find((name) => !/^(functionDeclarations|function_declarations)$/.test(name));
    if (tool) return `the hosted tool ${tool}`;
    const addresses = (part: unknown) =>
      ["fileData", "file_data"].flatMap((name) => Object.values(fieldsAt(part, name)));
    const parts = partsOf([body.contents, body.systemInstruction, body.system_instruction]);
    return parts.flatMap(addresses).some(isWebAddress) ? "a file by its web address" : undefined;
  },
  errorBody: (code, message) => ({ error: { code, message, status: "FAILED_PRECONDITION" } }),
};
