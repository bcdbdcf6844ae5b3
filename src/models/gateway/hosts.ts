import { UserError } from "../../domain/errors.ts";

const PATTERN = /^((?:\*\.)?(?:[a-z\d_-]+\.)*[a-z\d_-]+|\[[\da-f:]+\])(?::(\d{1,5}))?$/;

/** Reads `example.com`, `*.example.com` or `host:port`. A URL stands for its host. */
export function parseHost(text: string): string {
  const host = text
    .trim()
    .toLowerCase()
    .replace(/^https?:\/\/([^/]*).*/, "$1");
  if (PATTERN.test(host)) return host;
  throw new UserError(
    "bad-host",
    "An allowed host is not a host's name.",
    "Write example.com, *.example.com or host:port.",
  );
}

/** A pattern without a port allows only those of HTTP and HTTPS. */
export function isAllowed(patterns: string[], host: string, port: number): boolean {
  return patterns.some((pattern) => {
    const [, name = "", allowedPort] = PATTERN.exec(pattern) ?? [];
    const isHost = name.startsWith("*.") ? host.endsWith(name.slice(1)) : host === name;
    return isHost && (allowedPort ? port === Number(allowedPort) : port === 443 || port === 80);
  });
}
