import { isSecretName } from "./redact.ts";

const SWITCH = /^(true|false|yes|no|on|off|none|null|auto|enabled|disabled)$/i;
const URL_USER = /[a-z][\w+.-]*:\/\/([^\s/:@]*)(?::([^\s/]*))?@/gi;
const FIELD = /([\w-]+)["']?\s*[=:]\s*(?:"([^"]+)"|'([^']+)'|([^\s"';&,]+))/g;
const SEPARATORS = /[\s,;:@?&="'{}[\]()<>|]+/;

/** A switch or an amount, such as `true`, `1` or `32000`. It is no secret under any name, and is found in any text. */
export function isTrivial(value: string): boolean {
  return value.length < 4 || SWITCH.test(value) || /^(\d{1,8}000|\d{1,3}\.\d{1,3})$/.test(value);
}

/** Whether a value looks like a generated key, which no source or answer would hold by chance. */
export function looksGenerated(value: string): boolean {
  const mixesLettersAndDigits = /\d/.test(value) && /[a-z]/i.test(value);
  const changesOfCase = value.match(/[a-z][A-Z]/g)?.length ?? 0;
  if (/\s/.test(value)) return false;
  return value.length >= 20 || (value.length >= 12 && (mixesLettersAndDigits || changesOfCase >= 3));
}

/** A value, and each part of it that could be used alone: a line, a URL's password, a field, or a key in a list. */
export function partsOf(value: string): string[] {
  const lines = value.split(/\r?\n|\\n/).filter((line) => line.trim().length >= 8);
  const passwords = [...value.matchAll(URL_USER)].map(([, user = "", password]) => password ?? user);
  const fields = [...value.matchAll(FIELD)].flatMap(([, name = "", ...quoted]) => {
    const text = quoted.find(Boolean) ?? "";
    return isSecretName(name, text) || /pass|pwd|key|sig/i.test(name) ? [text] : [];
  });
  const pair = /^[\w.@-]+:([^\s/]+)$/.exec(value)?.[1] ?? "";
  const afterScheme = /^(?:Bearer|Basic|Token) +(\S+)$/i.exec(value)?.[1] ?? "";
  const words = value.split(SEPARATORS).flatMap((word) => [word, ...word.split("/")]);
  const keys = words.filter((word) => looksGenerated(word) && !/^\/|\.[a-z]+$/.test(word));
  const parts = [value, ...lines, ...passwords, ...fields, pair, afterScheme, ...keys];
  const decoded = passwords.map(percentDecoded);
  return [...new Set([...parts, ...decoded].map((part) => part.trim()))].filter((part) => !isTrivial(part));
}

/** The value without the passwords of its URLs. */
export function withoutPasswords(value: string): string {
  return value.replace(URL_USER, (url, _user, password) => (password ? url.replace(`:${password}@`, ":@") : url));
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
