import { anthropic } from "./protocols/anthropic.ts";
import { google } from "./protocols/google.ts";
import { openai } from "./protocols/openai.ts";
import type { WireProtocol } from "./protocols/protocol.ts";

export interface Provider {
  name: string;
  protocol: WireProtocol;
  address: string;
  /** The first of these variables that is set is used. */
  endpointVariables: string[];
  keyVariables: string[];
  /** Rewrites the common spellings of its address to the one that the protocol expects. */
  normalize?(address: string): string;
}

export const PROVIDERS: Provider[] = [
  {
    name: "openai",
    protocol: openai,
    address: "https://api.openai.com/v1",
    endpointVariables: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
    keyVariables: ["OPENAI_API_KEY", "CODEX_API_KEY"],
    normalize: (address) => address.replace(/\/(chat\/completions|responses)$/, ""),
  },
  {
    name: "anthropic",
    protocol: anthropic,
    address: "https://api.anthropic.com",
    endpointVariables: ["ANTHROPIC_BASE_URL"],
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    normalize: (address) => address.replace(/\/v1(\/messages)?$/, ""),
  },
  {
    name: "google",
    protocol: google,
    address: "https://generativelanguage.googleapis.com",
    endpointVariables: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"],
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    normalize: (address) => address.replace(/\/v1(beta)?$/, ""),
  },
  {
    name: "openrouter",
    protocol: openai,
    address: "https://openrouter.ai/api/v1",
    endpointVariables: ["OPENROUTER_BASE_URL"],
    keyVariables: ["OPENROUTER_API_KEY"],
  },
  {
    name: "ollama",
    protocol: openai,
    address: "http://127.0.0.1:11434/v1",
    endpointVariables: ["OLLAMA_BASE_URL", "OLLAMA_API_BASE", "OLLAMA_HOST"],
    keyVariables: ["OLLAMA_API_KEY"],
    normalize(address) {
      const url = new URL(address);
      if (!url.port && url.protocol === "http:") url.port = "11434";
      return `${url.origin}${url.pathname.replace(/\/(v1|api)?$/, "")}/v1`;
    },
  },
];

export const KEY_VARIABLES = PROVIDERS.flatMap(({ keyVariables }) => keyVariables);

export function findProvider(name: string): Provider | undefined {
  return PROVIDERS.find((provider) => provider.name === (name === "gemini" ? "google" : name));
}

/** The first of these variables that has a value, split at its commas. */
export function listVariable(names: string[]): { name: string; values: string[] } | undefined {
  const split = (name: string) => (process.env[name] ?? "").split(",").flatMap((value) => value.trim() || []);
  return names.map((name) => ({ name, values: split(name) })).find(({ values }) => values.length > 0);
}
