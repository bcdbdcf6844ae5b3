import { isCredential } from "./registry-settings.ts";
import { type GrantedSettings, textsOf } from "./user-settings.ts";

const SECRET_SETTING =
  /(?:_authToken|_auth|npmAuthIdent|password|token|secret)["']?[ \t]*[=:> \t][ \t]*["']?([^\s"'<]+)/gi;
const URL_PASSWORD = /https?:\/\/(?:[^\s/:@]*:)?([^\s/@]+)@/g;
const HEADER = /\b(?:Bearer|Basic) ([^\s"'<]+)/gi;

/**
 * The secrets that a command could print, to be removed from its log. `publicGrant` is its grant without credentials.
 */
export function secretsIn(grant: GrantedSettings, publicGrant: GrantedSettings): string[] {
  const everything = textsOf(grant).join("\n");
  const matches = [SECRET_SETTING, URL_PASSWORD, HEADER].flatMap((pattern) => [...everything.matchAll(pattern)]);
  const isSecret = (name: string, value: string) =>
    isCredential(name) || (publicGrant.variables[name] !== value && !/^(\/|https?:)/.test(value));
  return [
    ...Object.entries(grant.variables).flatMap(([name, value]) => (isSecret(name, value) ? [value] : [])),
    ...matches.map(([, secret = ""]) => secret),
  ];
}
