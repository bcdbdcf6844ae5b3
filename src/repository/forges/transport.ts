import { setTimeout as sleep } from "node:timers/promises";
import { listAt, parseJson, textAt } from "../../common/json.ts";
import { Fault, messageOf, UserError } from "../../domain/errors.ts";
import type { Progress } from "../../domain/progress.ts";
import { send } from "../../system/http.ts";
import { withoutSecrets } from "../../system/redact.ts";

export interface ForgeToken {
  value: string;
  /** Where it was found, for messages. */
  from: string;
}

export interface ForgeResponse {
  json: unknown;
  headers: Pick<Headers, "get">;
}

interface Reply extends ForgeResponse {
  status: number;
  complaint: string;
}

export const FORGE_OUTAGE = "forge-outage";
export const NOT_FOUND = "forge-not-found";

const FIRST_WAIT_MS = 500;
const UNSTATED_LIMIT_MS = 60_000;
const LONGEST_WAIT_MS = 65 * 60_000;
const MOST_PAUSES = 8;
const REQUEST_MS = 90_000;

/** Requests to one forge. It repeats what failed, waits out rate limits, and explains a refusal. */
export class Transport {
  private notBefore = 0;

  constructor(
    private readonly parts: {
      token: ForgeToken;
      help: string;
      retries: number;
      progress: Progress;
      signal: AbortSignal | undefined;
    },
  ) {}

  async request(
    url: string,
    { body, retries = this.parts.retries }: { body?: unknown; retries?: number } = {},
  ): Promise<ForgeResponse> {
    const { host } = new URL(url);
    const { signal, progress } = this.parts;
    let failures = 0;
    let pauses = 0;
    for (;;) {
      const wait = Math.min(this.notBefore - Date.now(), LONGEST_WAIT_MS);
      if (wait > 0) {
        const until = new Date(Date.now() + wait).toLocaleTimeString("sv-SE");
        progress({
          type: "note",
          text: `The rate limit of ${host} is reached. Waiting until ${until}; what was read is saved.`,
        });
        await sleep(wait, undefined, { signal });
      }
      const reply = await this.send(url, body);
      const limitEnd = rateLimitEnd(reply);
      this.notBefore = limitEnd ?? 0;
      if (isLimited(reply)) {
        if (++pauses > MOST_PAUSES)
          throw new Fault(FORGE_OUTAGE, `${host} keeps to its rate limit: ${reply.complaint}`);
        this.notBefore = Math.max(
          limitEnd ?? Date.now() + UNSTATED_LIMIT_MS * pauses,
          Date.now() + FIRST_WAIT_MS * pauses,
        );
      } else if (reply.status === 200 && reply.json !== undefined) return reply;
      else if (reply.status >= 300 && reply.status < 500 && reply.status !== 408) throw this.refusal(host, reply);
      else if (failures === retries) throw new Fault(FORGE_OUTAGE, `${host} does not answer: ${reply.complaint}`);
      else await sleep(FIRST_WAIT_MS * 2 ** Math.min(failures++, 6), undefined, { signal });
    }
  }

  refusal(host: string, { status, complaint }: Pick<Reply, "status" | "complaint">): UserError {
    const { token, help } = this.parts;
    const who = `the token from ${token.from}`;
    if (status === 401 || status === 403)
      return new UserError("forge-refused", `${host} refused ${who}: ${complaint}`, help);
    const next = `A private project looks missing to a token that cannot read it. ${help} If the name or the address is wrong, set forge.project or forge.url.`;
    return new UserError(
      status === 404 ? NOT_FOUND : "forge-refused",
      `${host} has nothing there for ${who}: ${complaint}`,
      next,
    );
  }

  private async send(url: string, body: unknown): Promise<Reply> {
    const { token, signal } = this.parts;
    const hide = (text: string) => withoutSecrets(text, [token.value]).slice(0, 300);
    try {
      const response = await send(url, {
        method: body ? "POST" : "GET",
        headers: {
          "user-agent": "repotrial",
          "content-type": "application/json",
          authorization: `Bearer ${token.value}`,
        },
        ...(body ? { body: JSON.stringify(body) } : {}),
        signal: AbortSignal.any([AbortSignal.timeout(REQUEST_MS), ...(signal ? [signal] : [])]),
      });
      const { status, headers } = response;
      const json = parseJson(await response.text());
      const serverMessage = ["errors.0.message", "message", "error_description", "error"]
        .map((path) => textAt(json, path))
        .find(Boolean);
      const fallback =
        status === 200 ? "its reply is not JSON" : `status ${status} ${headers.get("location") ?? ""}`.trim();
      return { status, headers, json, complaint: hide(serverMessage ?? fallback) };
    } catch (error) {
      signal?.throwIfAborted();
      const cause = error instanceof Error && error.cause ? error.cause : error;
      return { status: 0, headers: new Headers(), json: undefined, complaint: hide(messageOf(cause)) };
    }
  }
}

/** GitHub's GraphQL says so with status 200. */
function isLimited({ status, json, headers, complaint }: Reply): boolean {
  if (status === 429) return true;
  if (status === 403) return headers.get("retry-after") !== null || /rate limit/i.test(complaint);
  return listAt(json, "errors").some(
    (error) => /^RATE_LIMIT/.test(textAt(error, "type")) || /rate limit/i.test(textAt(error, "message")),
  );
}

/** When the next request may go, if the server says that it must wait. */
function rateLimitEnd({ headers }: Reply): number | undefined {
  const header = (name: string) => headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`);
  const after = Number.parseFloat(headers.get("retry-after") ?? "");
  if (after >= 0) return Date.now() + 1000 * after;
  if (header("remaining") !== "0" || !Number(header("reset"))) return undefined;
  // By the server's clock, since ours may be off.
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  return Date.now() + 1000 * Number(header("reset")) - now;
}
