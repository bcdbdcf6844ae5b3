import type { Provider } from "@pydantic/genai-prices";
import { UserError } from "../domain/errors.ts";
import { costAt, type Price } from "../domain/price.ts";
import { NO_TOKENS, type Tokens, type Usage } from "../domain/usage.ts";
import { latestPriceList } from "./price-list.ts";
import { RECENT_PRICES } from "./recent-prices.ts";

type Catalogue = typeof import("@pydantic/genai-prices");

/** What else can change the price of a call. */
export interface Billing {
  /** The part of the cache writes that is kept for an hour. */
  longCacheWrite?: number;
  serviceTier?: string;
  /** What the provider says that it charged. */
  charged?: number;
}

/** The open models among those that the providers list. */
const OPEN_MODEL = /\boss\b|gemma|llama/i;

/**
 * A model that is too new for the list is charged at this multiple of its predecessor's price, in case it costs more.
 */
const STAND_IN_FACTOR = 2;

interface PricedModel {
  provider: string;
  id: string;
  endpoints?: string[];
}

/** Where newer prices come from, and the cache folder. Without an address, it is the price package's own. */
export interface PriceSource {
  url: string | undefined;
  cache: string;
}

/** The providers that do not say in their replies what they charged. */
const LISTED_PROVIDERS = ["openai", "anthropic", "google"];
const SPECIAL_TIER = /^(flex|priority|fast|ultrafast)$/;

export function unknownPrice(model: string): UserError {
  const example = `prices: { "${model.includes("/") ? model : `${model}/ID`}": { input: IN, output: OUT } }`;
  const what = model.includes("/") ? "Set it" : "Name a model, and set its price";
  const next = `${what} in repotrial.yaml, in dollars for a million tokens: ${example}`;
  return new UserError(
    "unknown-price",
    `The price of ${model} is unknown, so a budget or a cost limit cannot be enforced.`,
    next,
  );
}

/** The user's prices, and behind them the list prices of the genai-prices package. */
export class Prices {
  private downloaded: Provider[] = [];
  private download: Promise<Provider[]> | undefined;

  private constructor(
    private readonly catalogue: Catalogue,
    private readonly overrides: Record<string, Price>,
    private readonly source: PriceSource | undefined,
  ) {}

  static async load(overrides: Record<string, Price>, source?: PriceSource): Promise<Prices> {
    return new Prices(await import("@pydantic/genai-prices"), overrides, source);
  }

  /**
   * Looks for an unknown price in the latest list. A model on a server of the user's own causes no download,
   * unless the user has named the list.
   */
  async lookUp(model: PricedModel): Promise<void> {
    const { source } = this;
    if (!source || !model.id || !LISTED_PROVIDERS.includes(model.provider)) return;
    if ((model.endpoints?.length && !source.url) || this.cost(model, NO_TOKENS) !== null) return;
    this.download ??= latestPriceList(source.url ?? this.catalogue.REMOTE_DATA_JSON_URL, source.cache);
    this.downloaded = await this.download;
  }

  /** Null where the price is unknown. */
  cost(model: PricedModel, tokens: Tokens, billing: Billing = {}): number | null {
    const override = this.overrides[`${model.provider}/${model.id}`];
    if (override) return costAt(override, tokens);
    return billing.charged ?? this.listed(model, tokens, billing)?.total_price ?? null;
  }

  /** Returns the cost. If that is unknown, `standIn` is an estimate for the budget to count. */
  charge(model: PricedModel, tokens: Tokens, billing: Billing = {}): Pick<Usage, "cost" | "standIn"> {
    const cost = this.cost(model, tokens, billing);
    const siblingPrice =
      cost === null ? this.listed({ ...model, id: this.sibling(model) ?? "" }, tokens, billing) : null;
    return siblingPrice ? { cost, standIn: STAND_IN_FACTOR * siblingPrice.total_price } : { cost };
  }

  /** The latest listed model whose name differs only in its version. */
  sibling(model: PricedModel): string | undefined {
    const family = (id: string) => id.replace(/-[\d.]+(?=-|$)/g, "");
    const ids = this.catalogue.findProvider({ providerId: model.provider })?.models.map(({ id }) => id) ?? [];
    const version = (id: string) => [...(id.match(/\d+/g) ?? []), "0"].slice(0, 2).join(".");
    return ids
      .filter((id) => family(id) === family(model.id))
      .sort((a, b) => version(a).localeCompare(version(b), "en", { numeric: true }))
      .at(-1);
  }

  private listed({ provider, id, endpoints: [url] = [] }: PricedModel, tokens: Tokens, billing: Billing) {
    const { calcPrice, findProvider } = this.catalogue;
    // An open model has many hosts at many prices, so it is priced only where the address says which.
    const known = url ? findProvider({ providerApiUrl: url }) : undefined;
    const host = known ?? findProvider({ providerId: provider });
    if (!host || !id || (url && !known && OPEN_MODEL.test(id))) return null;
    const usage = {
      input_tokens: Math.max(tokens.input, tokens.cacheRead + tokens.cacheWrite),
      cache_read_tokens: tokens.cacheRead,
      cache_write_tokens: tokens.cacheWrite,
      cache_write_1h_tokens: Math.min(billing.longCacheWrite ?? 0, tokens.cacheWrite),
      output_tokens: tokens.output,
    };
    const tier = billing.serviceTier ? { priceContext: { service_tier: billing.serviceTier } } : {};
    const priceIn = (provider: Provider) => {
      try {
        const found = calcPrice(usage, id, { provider, ...tier });
        return found && Object.keys(found.model_price).length > 0 ? found : null;
      } catch (error) {
        // A downloaded list may hold units that this release of the package does not know.
        if (provider === host) throw error;
        return null;
      }
    };
    const recent = SPECIAL_TIER.test(billing.serviceTier ?? "") ? [] : RECENT_PRICES;
    const newer = [...this.downloaded, ...recent].filter((provider) => provider.id === host.id);
    return priceIn(host) ?? newer.map(priceIn).find(Boolean) ?? null;
  }
}
