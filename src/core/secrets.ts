import { redact, withoutSecrets } from "./redact.ts";

/** The values that one job must keep out of all that it hands back. More may turn up while it runs. */
export class Secrets {
  private readonly values = new Set<string>();

  /** Output is saved line by line, so each line of a secret is one too. */
  add(secret: string): void {
    // A short number is a setting, whatever its name, and would be found in any patch.
    if (/^\d{1,11}$/.test(secret)) return;
    for (const part of [secret, ...secret.split(/\r?\n/)]) this.values.add(part);
  }

  hide(text: string): string {
    return withoutSecrets(text, [...this.values]);
  }

  /** Also hides the credentials of any URL. */
  hideInLog(text: string): string {
    return redact(text, [...this.values]);
  }

  hideInData<Data>(data: Data): Data {
    return JSON.parse(
      JSON.stringify(data, (_name, value) => (typeof value === "string" ? this.hideInLog(value) : value)),
    );
  }
}
