import { readFile } from "node:fs/promises";
import { tryGit } from "../../repository/git.ts";
import { withoutUserInfo } from "../../system/redact.ts";
import { inHome } from "./registry-settings.ts";

/** Tells whether an install may log in to a host. */
export type HostFilter = (host: string) => boolean;

/** The entries of the user's `.netrc` for the allowed hosts. The others may be logins to a forge or a cloud. */
export async function netrcFor(isAllowed: HostFilter): Promise<string> {
  const text = await readFile(process.env.NETRC ?? inHome(".netrc"), "utf8").catch(() => "");
  const entries = text.replace(/^\s*#.*/gm, "").split(/(?<=^|\s)(?=machine\s|default\s+login\s)/);
  const kept = entries.filter((entry) => isAllowed(/^machine\s+(\S+)/.exec(entry)?.[1] ?? ""));
  return kept.map((entry) => `${entry.trim()}\n`).join("");
}

/** The user's git settings that say how to reach a remote, each as its name and value. */
export async function gitRemoteSettings(): Promise<[string, string][]> {
  const args = ["config", "--null", "--get-regexp", "^(url\\..*\\.insteadof|http\\..*)$"];
  const { stdout } = await tryGit(args, { cwd: "/", asUser: true });
  const entries = stdout.toString().split("\0").filter(Boolean);
  return entries.map((entry) => {
    const [name = "", ...value] = entry.split("\n");
    return [name, value.join("\n") || "true"];
  });
}

/** A git configuration file with those settings. A setting with a credential is kept only for an allowed host. */
export function gitConfigFor(settings: [string, string][], isAllowed: HostFilter): string {
  const sections = settings.flatMap(([name, value]) => {
    const [, section, address, key = ""] = /^(\w+)\.(?:(.*)\.)?(\w+)$/s.exec(name) ?? [];
    const host = /:\/\/(?:[^/]*@)?([^/:]+)/.exec(address ?? "")?.[1] ?? "";
    const isSecret = withoutUserInfo(name) !== name || /^(extraheader|cookiefile|sslkey|sslcert)$/.test(key);
    if (isSecret && !isAllowed(host)) return [];
    const heading = address === undefined ? section : `${section} ${JSON.stringify(address)}`;
    return [`[${heading}]\n${key} = ${JSON.stringify(value)}\n`];
  });
  return sections.join("");
}
