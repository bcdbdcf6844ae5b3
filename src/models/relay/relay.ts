import { Fault } from "../../domain/errors.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import type { Usage } from "../../domain/usage.ts";
import { send } from "../../system/http.ts";
import { withoutSecrets } from "../../system/redact.ts";
import type { Meter } from "../meter.ts";
import { type Prices, unknownPrice } from "../prices.ts";
import type { WireProtocol } from "../protocols/protocol.ts";
import { Delivery, type Sink } from "./delivery.ts";
import { type ExchangeOutcome, exchange } from "./exchange.ts";
import { CallFailure, refusedBy } from "./failure.ts";
import type { Generation } from "./generation.ts";
import type { Lane, Lanes } from "./lanes.ts";
import { type ModelCall, type Prepared, prepareCall } from "./prepare-call.ts";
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
  lanes: Lanes;
  prices: Prices;
  meter: Meter;
  retries: number;
}

/**
 * One job's only way to a provider, for our own calls and an agent program's alike.
 * It adds the key, keeps the limits, retries, and meters.
 */
export class Relay {
  readonly protocol: WireProtocol;
  private usual: Lane | undefined;

  constructor(private readonly parts: RelayParts) {
    this.protocol = parts.protocol;
  }

  /** Writes the provider's reply to `sink`. A request that costs nothing has no answer to return. */
  async send(call: ModelCall, sink: Sink, signal: AbortSignal): Promise<RelayResponse | undefined> {
    const { model, protocol, prices, meter, lanes, retries } = this.parts;
    const prepared = prepareCall(call, protocol, model);
    const { paid, body } = prepared;
    if (!paid) return this.sendFree(prepared, sink, signal);
    await meter.waitOut(prices.lookUp(paid.model));
    const ceiling = ceilingOf(prices, paid.model, body ?? "");
    if (ceiling === null && meter.needsPrices) meter.halt(unknownPrice(modelName(paid.model)));
    const record = meter.troubles.begin(paid.thread, body?.length ?? 0);
    const delivery = new Delivery(sink);

    let last: CallFailure | undefined;
    for (let tries = 0; ; tries++) {
      const answeredBefore = lanes.answered;
      const { lane, settle } = await this.turn(ceiling ?? 0, signal).catch((error: unknown) => {
        // A caller that gives up in our queue has met the provider's trouble, whoever ran into it first.
        const queued = last ?? lanes.lastFailure;
        if (signal.aborted && queued) record.failed(queued);
        throw error;
      });
      const began = performance.now();
      const outcome = await exchange({ call: { ...prepared, paid }, protocol, prices, lane, delivery, signal });
      this.release(lane, outcome, tries);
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
        if (last) record.failed(last);
        record.left(outcome.silence);
        throw signal.reason;
      }
      const { failure, canRepeat, waitMs } = outcome;
      last = failure;
      if (!failure.ending) record.lost(performance.now() - began);
      // A spent quota does not come back by waiting, unless the provider says when. Another key may have some left.
      const mostRetries = failure.why === "quota" && waitMs === undefined ? lanes.all.length - 1 : retries;
      const isRepeatable = failure.isWorthRetrying && canRepeat;
      meter.emit({ type: isRepeatable && tries < mostRetries ? "retry" : "note", text: failure.message });
      if (failure.fatal) meter.halt(failure);
      const isMisaddressed = failure.why === "address" && paid.model.id === model.id && lane.answered === 0;
      if (isMisaddressed && !call.hasFallback) meter.halt(notFound(failure));
      if (!isRepeatable) {
        record.failed(failure);
        throw failure;
      }
      // While other calls get through, a rate limit is a queue and no outage.
      if (failure.why === "rate-limit" && lanes.answered > answeredBefore) tries = -1;
      if (tries >= mostRetries) meter.halt(failure);
    }
  }

  /** Frees a lane, with what the call has shown of it. */
  private release(lane: Lane, outcome: ExchangeOutcome, tries: number): void {
    const { lanes } = this.parts;
    if (outcome.is === "answered") {
      lane.noteAnswer();
      lane.statesReasons ||= outcome.generation.reason !== "";
    } else if (outcome.is === "failed" && outcome.failure.isWorthRetrying) {
      const backoff = Math.min(FIRST_WAIT_MS * 2 ** tries, LONGEST_BACKOFF_MS) * (1 + Math.random() / 4);
      lane.noteFailure(outcome.waitMs ?? backoff, outcome.failure.why === "rate-limit");
      lanes.lastFailure = outcome.failure;
    }
    lanes.release(lane);
  }

  /** Money is asked for last, so that no call that stood in a queue starts after the budget is spent. */
  private async turn(ceiling: number, signal: AbortSignal) {
    const { lanes, meter, model } = this.parts;
    if (meter.halted) throw meter.halted;
    const lane = lanes.tryTake(this.usual) ?? (await meter.waitOut(lanes.take(this.usual, LONGEST_WAIT_MS, signal)));
    if (!lane) {
      const until = new Date(Math.min(...lanes.all.map(({ restsUntil }) => restsUntil))).toISOString();
      return meter.halt(new CallFailure("quota", `${modelName(model)} takes no calls until ${until}.`, undefined));
    }
    this.usual = lane;
    try {
      const settle = await meter.admit(ceiling, signal);
      if (!signal.aborted) return { lane, settle };
      settle();
      throw signal.reason;
    } catch (error) {
      lanes.release(lane);
      throw error;
    }
  }

  private async sendFree(
    { method, path, headers, body }: Prepared,
    sink: Sink,
    signal: AbortSignal,
  ): Promise<undefined> {
    const { access } = this.usual ?? (this.parts.lanes.all[0] as Lane);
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
