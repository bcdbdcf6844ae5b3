import { homedir } from "node:os";
import { join } from "node:path";
import { withoutUserInfo } from "../../system/redact.ts";
import { anyOf } from "../patterns.ts";

/** Turns a user's settings file into the copy that an install gets. */
export type Rewrite = (text: string, withCredentials: boolean) => string;

export interface SettingsFile {
  /** Where the user may keep it. Those that exist are joined in this order. */
  from: (string | undefined)[];
  /** Where the copy goes in the install's home. */
  to: string;
  rewrite: Rewrite;
}

/** What one family of package managers needs of the user's settings to reach their registries. */
export interface RegistrySettings {
  /** Matches a shell line that calls one of the package managers. */
  programs: RegExp;
  /** Whether a variable of the user's is one of their settings. */
  isSetting(variable: string): boolean;
  files(): SettingsFile[];
  /** Files that people keep beside a project without committing them, by name. */
  localFiles?: Record<string, Rewrite>;
  /** The files of a project whose registry settings may name variables. */
  projectFiles?: RegExp;
  /** Further files of a project that may name the host of a dependency. */
  manifests?: RegExp;
  /** Variables that point the package managers at the copies in `home`, and at our cache. */
  locations(home: string, cache: string): Record<string, string>;
  /** Anything else that the home needs. */
  prepare?(home: string, cache: string): Promise<void>;
}

const CREDENTIAL = anyOf(
  {
    login: /token|passw|secret|credential|username|auth(ident)?$/,
    certificate: /client.?cert/,
    key: /(^|[^a-z])(otp|key|keyfile)$|key(file)?path$/,
  },
  "i",
);

/** Whether a package manager's setting, or the variable for it, holds a credential. */
export function isCredential(setting: string): boolean {
  return CREDENTIAL.test(setting) && !/always.?auth/i.test(setting);
}

/** A setting's value for a step that gets no credentials. A proxy keeps its password, or nothing could be reached. */
export function publicValue(setting: string, value: string): string {
  return /proxy$/i.test(setting) && setting !== "GOPROXY" ? value : withoutUserInfo(value);
}

/**
 * Rewrites a file of `name=value` lines. Drops the settings that `isKept` refuses, and comments, which often hold old
 * tokens.
 */
export function keepLines(isKept: (setting: string) => boolean): Rewrite {
  return (text, withCredentials) => {
    const lines = text.split(/\r?\n/).flatMap((line) => {
      const setting = /^\s*["']?([^\s"'=#;]+)/.exec(line)?.[1];
      if (!setting || !isKept(setting)) return [];
      if (withCredentials) return [line];
      return isCredential(setting) ? [] : [publicValue(setting, line)];
    });
    return `${lines.join("\n")}\n`;
  };
}

/** A file that steps without credentials do not get at all. */
export function onlyWithCredentials(rewrite: (text: string) => string = (text) => text): Rewrite {
  return (text, withCredentials) => (withCredentials ? rewrite(text) : "");
}

/** Parsed settings without their credentials, at any depth. */
export function withoutCredentials(data: unknown, setting = ""): unknown {
  if (typeof data === "string") return publicValue(setting, data);
  if (Array.isArray(data)) return data.map((item) => withoutCredentials(item, setting));
  if (typeof data !== "object" || data === null) return data;
  const kept = Object.entries(data).filter(([name, value]) => typeof value === "object" || !isCredential(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, withoutCredentials(value, name)]));
}

export function inHome(path: string): string {
  return join(homedir(), path);
}

export function inConfigHome(path: string): string {
  return join(process.env.XDG_CONFIG_HOME || inHome(".config"), path);
}
