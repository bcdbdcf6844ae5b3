import { UserError } from "../../../domain/errors.ts";

export interface QueueAddress {
  protocol: "redis" | "postgres";
  /** For the driver. It may hold a password. */
  url: string;
  shown: string;
}

export function parseQueueAddress(text: string): QueueAddress {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const scheme = /^(?:(?:redis|valkey)s?|(postgres)(?:ql)?):$/.exec(url?.protocol ?? "");
  if (!url?.host || !scheme) {
    const next = "Write redis://HOST:PORT, rediss:// for TLS, or postgres://HOST/DATABASE. Percent-encode a password.";
    throw new UserError("bad-queue", "The queue's address is not a URL of Valkey, Redis or PostgreSQL.", next);
  }
  return {
    protocol: scheme[1] ? "postgres" : "redis",
    url: url.href.replace(/^valkey/, "redis"),
    shown: `${url.protocol}//${url.host}${url.pathname}`,
  };
}
