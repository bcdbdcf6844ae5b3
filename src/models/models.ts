import { join } from "node:path";
import { hashData } from "../common/hash.ts";
import { memo } from "../common/memo.ts";
import type { ModelSpec } from "../domain/model.ts";
import { named } from "../domain/named.ts";
import type { Settings } from "../settings/settings.ts";
import type { Secrets } from "../system/secrets.ts";
import { accessTo } from "./access.ts";
import type { Backend } from "./backend.ts";
import type { Meter } from "./meter.ts";
import { Model } from "./model.ts";
import { Prices } from "./prices.ts";
import { findProvider, PROVIDERS } from "./providers.ts";
import { EndpointPool } from "./relay/endpoint-pool.ts";
import type { Relay } from "./relay/relay.ts";
import { type Replies, ReplyCache } from "./reply-cache.ts";

export interface ModelUse {
  meter: Meter;
  /** The attempt or the vote. Each number gets replies of its own. */
  sample: number;
  /** Ask again even where a reply is cached. A string names a round of `--fresh`, whose own replies are reused. */
  fresh: boolean | string;
  /** Collects the secrets that an agent program is given, so that they are not stored. */
  secrets: Secrets;
  signal: AbortSignal;
}

/** Starts an agent program as a model. That takes a sandbox, which this folder knows nothing of. */
export type ProgramBackend = (spec: ModelSpec, use: ModelUse, models: Models) => Promise<Backend>;

/** What all the jobs of a process share in calling models. The heavy libraries are loaded on first use. */
export class Models {
  private readonly pools = new Map<string, EndpointPool>();
  private loadedPrices: Promise<Prices> | undefined;

  constructor(
    private readonly settings: Pick<Settings, "prices" | "priceList" | "retries">,
    private readonly cacheFolder: string,
    private readonly programBackend: ProgramBackend,
    private readonly cache: Replies = new ReplyCache(join(cacheFolder, "replies")),
  ) {}

  prices(): Promise<Prices> {
    const { prices, priceList } = this.settings;
    const source = priceList === false ? undefined : { url: priceList, cache: this.cacheFolder };
    this.loadedPrices ??= Prices.load(prices, source);
    return this.loadedPrices;
  }

  async relay(model: ModelSpec, meter: Meter): Promise<Relay> {
    const { Relay } = await import("./relay/relay.ts");
    const accesses = accessTo(model);
    // Providers apply their rate limits to each model separately.
    const pool = memo(this.pools, hashData([model.id, accesses]), () => new EndpointPool(accesses));
    const { protocol } = named(PROVIDERS, model.provider, "provider");
    return new Relay({ model, protocol, pool, meter, prices: await this.prices(), retries: this.settings.retries });
  }

  async open(spec: ModelSpec, use: ModelUse): Promise<Model> {
    return new Model({ ...use, spec, backend: await this.backendFor(spec, use), cache: this.cache });
  }

  private async backendFor(spec: ModelSpec, use: ModelUse): Promise<Backend> {
    if (!findProvider(spec.provider)) return this.programBackend(spec, use, this);
    const { SdkBackend } = await import("./sdk-backend.ts");
    return new SdkBackend(spec, await this.relay(spec, use.meter), use.signal);
  }
}
