import type { Fields } from "../../common/json.ts";
import { NO_TOKENS, sumTokens, type Usage } from "../../domain/usage.ts";
import type { Prices } from "../prices.ts";
import type { ApiRoute, ReplyUsage } from "../protocols/protocol.ts";

/** A rough rule for English and code, used only where a provider gives no counts. */
export const BYTES_PER_TOKEN = 4;

/** For a request that sets no limit on its output. */
const LONGEST_REPLY = 128_000;

/** The fields that hold what a model wrote, in any protocol. */
const WRITTEN = /^(text|content|delta|thinking|reasoning(_content)?|arguments|partial_json)$/;

export interface BilledModel {
  provider: string;
  id: string;
  endpoints: string[];
}

/** The most that a request could cost, or null where not even a stand-in price is known. */
export function ceilingOf(prices: Prices, model: BilledModel, request: string): number | null {
  const limit = /"max_?(?:output_?|completion_)?tokens":(\d+)/i.exec(request)?.[1];
  const input = Buffer.byteLength(request);
  const { cost, standIn } = prices.charge(model, { ...NO_TOKENS, input, output: Number(limit ?? LONGEST_REPLY) });
  return cost ?? standIn ?? null;
}

/** Adds up what one call took, from its reply or from the events of its stream. */
export class UsageTally {
  private counted: ReplyUsage = {};
  private writtenBytes = 0;

  constructor(
    private readonly route: ApiRoute,
    private readonly prices: Prices,
    private readonly model: BilledModel,
    private readonly requestBytes: number,
  ) {}

  /** Whether the provider has counted anything, or the model has written anything. */
  get showsWork(): boolean {
    return Boolean(this.counted.input) || this.writtenBytes > 0;
  }

  add(event: Fields): void {
    const counted: Record<string, unknown> = { ...this.counted };
    for (const [name, value] of Object.entries(this.route.counts(event) ?? {})) {
      counted[name] = typeof value === "number" ? Math.max(value, Number(counted[name] ?? 0)) : value;
    }
    this.counted = counted;
    // The replacer visits every nested field.
    JSON.stringify(event, (name, value: unknown) => {
      if (typeof value === "string" && WRITTEN.test(name)) this.writtenBytes += Buffer.byteLength(value);
      return value;
    });
  }

  /** Where the counts are missing, or stop short with the stream, it estimates: a call is never free by accident. */
  usage(isWhole: boolean): Usage {
    const tokens = sumTokens([this.counted]);
    const isCounted = isWhole && tokens.input + tokens.output > 0;
    if (!isCounted) {
      tokens.input ||= Math.ceil(this.requestBytes / BYTES_PER_TOKEN);
      tokens.output = Math.max(tokens.output, Math.ceil(this.writtenBytes / BYTES_PER_TOKEN));
    }
    return {
      model: `${this.model.provider}/${this.model.id}`,
      calls: 1,
      ...tokens,
      ...this.prices.charge(this.model, tokens, this.counted),
      basis: isCounted ? "metered" : "estimated",
    };
  }
}
