/** Takes the user name and password out of every URL in the text. */
export function withoutUserInfo(text: string): string {
  return text.replace(/\b(https?:\/\/)[^\s/"']+@/gi, "$1");
}

/** Hides each secret, also where it was percent-encoded, and the credentials of any URL. */
export function redact(text: string, secrets: string[]): string {
  const forms = secrets
    .filter((secret) => secret.length >= 6)
    .flatMap((secret) => [secret, encodeURIComponent(secret)]);
  forms.sort((a, b) => b.length - a.length);
  return forms.reduce((hidden, secret) => hidden.replaceAll(secret, "[redacted]"), withoutUserInfo(text));
}
