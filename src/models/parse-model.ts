import { didYouMean } from "../common/suggest.ts";
import { UserError } from "../domain/errors.ts";
import { type ModelSpec, modelName } from "../domain/model.ts";
import type { ModelSettings } from "../settings/settings.ts";
import { findProvider, listVariable, PROVIDERS, type Provider } from "./providers.ts";

export interface ModelNames {
  /** The models of the settings. */
  named: Record<string, ModelSettings>;
  /** The agent programs that can serve as a model. */
  programs: string[];
  /** The provider that an id without a prefix belongs to. */
  vendor?: string | undefined;
}

/** Whether the text is meant as a model, be it a good one or not. */
export function isModelName(text: string, { named }: Pick<ModelNames, "named">): boolean {
  return Object.hasOwn(named, text) || findProvider(/^(\w+)\//.exec(text)?.[1] ?? "") !== undefined;
}

/** Reads `provider/id`, `program[/id]` or a name from the settings. Endpoints are read from the variables now. */
export function parseModel(text: string, { named, programs, vendor }: ModelNames): ModelSpec {
  const { model = text, endpoint = [], ...settings } = (Object.hasOwn(named, text) && named[text]) || {};
  const [, prefix = "", rest = ""] = /^([^/:]*)(?:[/:](.*))?$/s.exec(model.trim()) ?? [];
  if (programs.includes(prefix)) {
    if (endpoint.length > 0 || "keyVariable" in settings) {
      throw new UserError(
        "bad-model",
        `${prefix} takes no endpoint or key of its own.`,
        "Name the provider's model instead.",
      );
    }
    const spec = { ...settings, provider: prefix, id: checkedId(rest, text), endpoints: [] };
    checkThinkingBudget(spec, text);
    return spec;
  }
  const known = rest ? findProvider(prefix) : undefined;
  const provider = known ?? (model.includes("/") ? undefined : findProvider(vendor ?? ""));
  if (!provider && vendor && !model.includes("/"))
    return { ...settings, provider: vendor, id: checkedId(model, text), endpoints: [] };
  if (!provider) {
    const choices = [...PROVIDERS.map(({ name }) => `${name}/ID`), ...programs, ...Object.keys(named)].join(", ");
    const names = [...PROVIDERS.map(({ name }) => name), ...programs, ...Object.keys(named)];
    const next = `${didYouMean(prefix, names)}Choose one of: ${choices}. Any compatible server is openai/ID, with OPENAI_BASE_URL set.`;
    throw new UserError("unknown-model", `There is no model "${model}".`, next);
  }
  const id = checkedId(known ? rest : model.trim(), text);
  const spec: ModelSpec = { ...settings, provider: provider.name, id, endpoints: endpointsOf(provider, endpoint) };
  if (typeof spec.reasoningEffort === "number" && provider.protocol.name === "openai") {
    const message = `The reasoning effort of "${text}" is a number, which ${provider.name} does not take.`;
    throw new UserError("bad-model", message, "Write a word, such as low or high.");
  }
  checkThinkingBudget(spec, text);
  if (spec.api && provider.protocol.name !== "openai") {
    const message = `"${text}" sets api, which chooses among OpenAI's APIs, and ${provider.name} has only its own.`;
    throw new UserError("bad-model", message, "Take that setting out.");
  }
  return spec;
}

/** For each family of Claude, the version from which the model decides by itself how long to think. */
const ADAPTIVE_SINCE: Record<string, number> = { opus: 5.5, sonnet: 5.5, haiku: 5.5, fable: 5, mythos: 5 };

function checkThinkingBudget({ id, reasoningEffort: effort }: ModelSpec, text: string): void {
  if (typeof effort !== "number") return;
  const [, family = "", major, minor = "0"] = /claude-([a-z]+)-(\d+)(?:[-.](\d)\b)?/.exec(id) ?? [];
  const isAdaptive = Number(`${major}.${minor}`) >= (ADAPTIVE_SINCE[family] ?? Number.POSITIVE_INFINITY);
  // Haiku can still be told not to think at all.
  if (!isAdaptive || (family === "haiku" && effort === 0)) return;
  const message = `The reasoning effort of "${text}" is a number, which ${id} does not take.`;
  throw new UserError("bad-model", message, "Write a word, such as low or high.");
}

export function noEmbeddings(spec: ModelSpec): UserError {
  return new UserError(
    "bad-model",
    `${modelName(spec)} makes no embeddings.`,
    "Name an OpenAI, Google or compatible model.",
  );
}

function checkedId(id: string, text: string): string {
  if (/^(?!-)[^\s\p{C},]{0,300}$/u.test(id)) return id;
  throw new UserError(
    "unknown-model",
    `"${text}" cannot be a model's name.`,
    "Write provider/id, and one model at a time.",
  );
}

function endpointsOf(provider: Provider, configured: string[]): string[] {
  const variable = listVariable(provider.endpointVariables);
  const source = configured.length > 0 ? "The model's endpoint" : variable?.name;
  const fromSettings = configured.flatMap((list) => list.split(",")).map((text) => text.trim());
  const written = configured.length > 0 ? fromSettings.filter(Boolean) : (variable?.values ?? []);
  return written.map((text) => {
    const url = URL.parse(text.includes("://") ? text : `http://${text}`);
    if (!url || !/^https?:$/.test(url.protocol)) {
      throw new UserError(
        "bad-endpoint",
        `${source} is not an http or https address.`,
        `Write it like ${provider.address}.`,
      );
    }
    // An endpoint is recorded with each run.
    if (url.username || url.password || url.search) {
      const next = `Leave that out, and put the key in ${provider.keyVariables[0]}.`;
      throw new UserError("bad-endpoint", `${source} holds a password or a query.`, next);
    }
    const address = url.origin + url.pathname.replace(/\/+$/, "");
    return provider.normalize?.(address) ?? address;
  });
}
