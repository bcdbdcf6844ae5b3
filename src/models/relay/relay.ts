import { Fault } from "../../domain/errors.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import type { Usage } from "../../domain/usage.ts";
import { send } from "../../system/http.ts";
import { withoutSecrets } from "../../system/redact.ts";
import type { Meter } from "../meter.ts";
import { type Prices, unknownPrice } from "../prices.ts";
import type { WireProtocol } from "../protocols/protocol.ts";
import { Delivery, type Sink } from "./delivery.ts";
import type { Endpoint, EndpointPool } from "./endpoint-pool.ts";
import { type ExchangeOutcome, exchange } from "./exchange.ts";
import { CallFailure, refusedBy } from "./failure.ts";
import type { Generation } from "./generation.ts";
import { type ModelCall, type PreparedCall, prepareCall } from "./prepare-call.ts";
import { ceilingOf } from "./tally.ts";

const FIRST_WAIT_MS = 500;
const LONGEST_BACKOFF_MS = 60_000;
/** To be asked to wait longer than this is a spent quota. */
const LONGEST_WAIT_MS = 600_000;

export interface RelayResponse {
  usage: Usage;
  generation: Generation;
}

export interface RelayParts {
  model: ModelSpec;
  protocol: WireProtocol;
  pool: EndpointPool;
  prices: Prices;
  meter: Meter;
  retries: number;
}

/**
 * Sends all of one job's requests to a provider, our own and an agent program's alike. It adds the key, enforces the
 * limits, retries, and meters.
 */
export class Relay {
  readonly protocol: WireProtocol;
  private preferred: Endpoint | undefined;

  constructor(private readonly parts: RelayParts) {
    this.protocol = parts.protocol;
  }

  /** Writes the provider's reply to `sink`. A request that costs nothing has no answer to return. */
  async send(call: ModelCall, sink: Sink, signal: AbortSignal): Promise<RelayResponse | undefined> {
    const { model, protocol, prices, meter, pool, retries } = this.parts;
    const prepared = prepareCall(call, protocol, model);
    const { paid, body } = prepared;
    if (!paid) return this.sendFree(prepared, sink, signal);
    await meter.withClockPaused(prices.lookUp(paid.model));
    const ceiling = ceilingOf(prices, paid.model, body ?? "");
    if (ceiling === null && meter.needsPrices) meter.halt(unknownPrice(modelName(paid.model)));
    const record = meter.callLog.begin(paid.thread, body?.length ?? 0);
    const delivery = new Delivery(sink);

    let lastFailure: CallFailure | undefined;
    for (let tries = 0; ; tries++) {
      const answeredBefore = pool.answered;
      const { endpoint, settle } = await this.acquire(ceiling ?? 0, signal).catch((error: unknown) => {
        // A caller that gives up while it waits here is a victim of the provider's failure, whichever call met it
        // first.
        const queued = lastFailure ?? pool.lastFailure;
        if (signal.aborted && queued) record.failed(queued);
        throw error;
      });
      const began = performance.now();
      const outcome = await exchange({ call: { ...prepared, paid }, protocol, prices, endpoint, delivery, signal });
      this.release(endpoint, outcome, tries);
      settle(outcome.usage, outcome.is === "failed" ? "lost" : "used");

      if (outcome.is === "answered") {
        const { refusal, isEmpty } = outcome.generation;
        record.answered({
          refusal: refusal === undefined ? undefined : refusedBy(modelName(paid.model), refusal),
          isEmpty: isEmpty && paid.route.output !== undefined,
        });
        return outcome;
      }
      if (outcome.is === "abandoned") {
        if (lastFailure) record.failed(lastFailure);
        record.abandoned(outcome.silence);
        throw signal.reason;
      }
      const { failure, canRepeat, waitMs } = outcome;
      lastFailure = failure;
      if (!failure.ending) record.lost(performance.now() - began);
      // A spent quota does not come back by waiting, unless the provider says when. Another key may have some left.
      const mostRetries = failure.why === "quota" && waitMs === undefined ? pool.all.length - 1 : retries;
      const isRepeatable = failure.isWorthRetrying && canRepeat;
      meter.emit({ type: isRepeatable && tries < mostRetries ? "retry" : "note", text: failure.message });
      if (failure.fatal) meter.halt(failure);
      const isMisaddressed = failure.why === "address" && paid.model.id === model.id && endpoint.answered === 0;
      if (isMisaddressed && !call.hasFallback) meter.halt(notFound(failure));
      if (!isRepeatable) {
        record.failed(failure);
        throw failure;
      }
      // While other calls get through, a rate limit only means waiting, so the count of tries starts again.
      if (failure.why === "rate-limit" && pool.answered > answeredBefore) tries = -1;
      if (tries >= mostRetries) meter.halt(failure);
    }
  }

  /** Frees an endpoint, and records what the call has shown of it. */
  private release(endpoint: Endpoint, outcome: ExchangeOutcome, tries: number): void {
    const { pool } = this.parts;
    if (outcome.is === "answered") {
      endpoint.noteAnswer();
      endpoint.statesReasons ||= outcome.generation.reason !== "";
    } else if (outcome.is === "failed" && outcome.failure.isWorthRetrying) {
      const backoff = Math.min(FIRST_WAIT_MS * 2 ** tries, LONGEST_BACKOFF_MS) * (1 + Math.random() / 4);
      endpoint.noteFailure(outcome.waitMs ?? backoff, outcome.failure.why === "rate-limit");
      pool.lastFailure = outcome.failure;
    }
    pool.release(endpoint);
  }

  /**
   * Waits for an endpoint and then for the budget, so that no call that had to wait starts after the budget is spent.
   */
  private async acquire(ceiling: number, signal: AbortSignal) {
    const { pool, meter, model } = this.parts;
    if (meter.halted) throw meter.halted;
    const endpoint =
      pool.tryTake(this.preferred) ?? (await meter.withClockPaused(pool.take(this.preferred, LONGEST_WAIT_MS, signal)));
    if (!endpoint) {
      const until = new Date(Math.min(...pool.all.map(({ pausedUntil }) => pausedUntil))).toISOString();
      return meter.halt(new CallFailure("quota", `${modelName(model)} takes no calls until ${until}.`, undefined));
    }
    this.preferred = endpoint;
    try {
      const settle = await meter.admit(ceiling, signal);
      if (!signal.aborted) return { endpoint, settle };
      settle();
      throw signal.reason;
    } catch (error) {
      pool.release(endpoint);
      throw error;
    }
  }

  private async sendFree(
    { method, path, headers, body }: PreparedCall,
    sink: Sink,
    signal: AbortSignal,
  ): Promise<undefined> {
    const { access } = this.preferred ?? (this.parts.pool.all[0] as Endpoint);
    const url = this.protocol.url(access.endpoint, path);
    const response = await send(url, { method, headers: { ...headers, ...access.headers }, body, signal });
    const text = await response.text();
    sink.begin(response.status, "application/json");
    sink.write(response.ok ? text : withoutSecrets(text, [access.key]));
  }
}

function notFound({ code, message, log }: CallFailure): Fault {
  const next = "Check the model's name, and the server's address: an OpenAI-compatible one mostly ends in /v1.";
  return new Fault(code, message, { log, next, fatal: true });
}
