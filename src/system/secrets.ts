import { isSecretName, withoutUserInfo } from "./redact.ts";
import { isTrivial, looksGenerated, partsOf } from "./secret-forms.ts";
import { escapeRegExp, secretPattern } from "./secret-pattern.ts";

export const REDACTED = "[redacted]";
/** A shorter word or number is redacted only after its variable's name, since any text may hold it. */
const SHORTEST_WORD = 6;
/** The fields of an event or an ending that hold our own words. */
const OWN_FIELDS = new Set(["type", "how", "fate", "usage"]);

/** The values that one job must keep out of all that it hands back. More may turn up while it runs. */
export class Secrets {
  private readonly values = new Set<string>();
  /** The values that are known to be credentials. */
  private readonly credentials = new Set<string>();
  private readonly assignments: RegExp[] = [];
  private pattern: RegExp | undefined;

  constructor(values: string[] = []) {
    for (const value of values) this.values.add(value);
  }

  /** Adds a key or a token. */
  add(secret: string): void {
    for (const part of this.addParts(secret)) this.credentials.add(part);
  }

  /** Adds a variable that is passed to an agent. Its value counts as a secret whatever its name is. */
  addVariable(name: string, value: string): void {
    if (isTrivial(value)) return;
    if (isSecretName(name, value)) this.add(value);
    else this.addParts(value);
    this.assignments.push(
      new RegExp(`(?<=\\b${escapeRegExp(name)}["']?\\s?[=:]\\s?["']?)${escapeRegExp(value)}(?!\\w)`, "g"),
    );
  }

  /** The secrets that the text holds, in any spelling. */
  foundIn(text: string): string[] {
    return [...this.values].filter((value) => text.search(secretPattern([value])) >= 0);
  }

  /** For text that a model works with. It hides only generated credentials, since an ordinary word may be needed. */
  hide(text: string): string {
    return text.replace(secretPattern([...this.credentials].filter(looksGenerated)), REDACTED);
  }

  /** For text that is stored. */
  hideAll(text: string): string {
    this.pattern ??= secretPattern([...this.values]);
    const redacted = text.replace(this.pattern, REDACTED);
    return this.assignments.reduce((hidden, assignment) => hidden.replace(assignment, REDACTED), redacted);
  }

  /** Also hides the credentials of any URL. */
  hideInLog(text: string): string {
    return withoutUserInfo(this.hideAll(text));
  }

  /** Hides them in each string of an event or an ending, and leaves its shape valid. */
  hideInData<Data extends object>(data: Data): Data {
    const fields = Object.entries(data).map(([name, value]) => [
      name,
      OWN_FIELDS.has(name) ? value : mapStrings(value, (text) => this.hideInLog(text)),
    ]);
    return Object.fromEntries(fields);
  }

  private addParts(secret: string): string[] {
    const parts = partsOf(secret).filter((part) => part.length >= SHORTEST_WORD || !/^([a-z]+|[\d.]+)$/i.test(part));
    for (const part of parts.filter((part) => !this.values.has(part))) {
      this.values.add(part);
      this.pattern = undefined;
    }
    return parts;
  }
}

/** JSON data with each of its strings rewritten. */
export function mapStrings<Data>(data: Data, rewrite: (text: string) => string): Data {
  if (data === undefined) return data;
  return JSON.parse(JSON.stringify(data, (_name, value) => (typeof value === "string" ? rewrite(value) : value)));
}
