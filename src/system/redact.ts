/** Takes the user name and password out of every URL in the text. A password that only names a variable stays. */
export function withoutUserInfo(text: string): string {
  return text.replace(/\b(https?:\/\/)(?!(?:[^\s/:@]+:)?\$\{\w+\}@)[^\s/"']+@/gi, "$1");
}

/** Whether a variable's name marks it as a secret. A count of tokens, as in `MAX_TOKENS=4096`, is none. */
export function isSecretName(variable: string, value = process.env[variable] ?? ""): boolean {
  const isAmount = /^\d{1,11}$/.test(value) && /token/i.test(variable);
  return !isAmount && /token(?!izer)|passw|secret|credential|(^|_)(auth|key|apikey|pat)$/i.test(variable);
}

/** Hides each secret, also where it was percent-encoded. */
export function withoutSecrets(text: string, secrets: string[]): string {
  const forms = secrets
    .filter((secret) => secret.length >= 6)
    .flatMap((secret) => [secret, encodeURIComponent(secret)]);
  forms.sort((a, b) => b.length - a.length);
  return forms.reduce((hidden, secret) => hidden.replaceAll(secret, "[redacted]"), text);
}

/** For logs: hides the secrets, and the credentials of any URL. */
export function redact(text: string, secrets: string[]): string {
  return withoutSecrets(withoutUserInfo(text), secrets);
}
