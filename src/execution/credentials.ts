import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { isSecretName } from "../core/redact.ts";

/** Registry settings that people keep beside a project without committing them. */
export const LOCAL_REGISTRY_FILES = [".npmrc", ".yarnrc", ".yarnrc.yml", "uv.toml"];

const HOME_FILES = [
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  ".netrc",
  ".pip/pip.conf",
  ".config/pip/pip.conf",
  ".config/uv/uv.toml",
  ".cargo/credentials.toml",
  ".m2/settings.xml",
  ".gradle/gradle.properties",
  ".config/go/env",
];
const FILE_VARIABLES = ["NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE", "NETRC"];
const SECRET_SETTING =
  /(?:_authToken|_auth|_password|npmAuthToken|npmAuthIdent|password|token)["']?[ \t]*[=:> \t][ \t]*["']?([^\s"'<]+)/gi;

/** The secrets that an install could print, so that they can be struck from its log. */
export async function registrySecrets(workTree: string | undefined, root = ""): Promise<string[]> {
  const files = [
    ...HOME_FILES.map((name) => join(homedir(), name)),
    ...FILE_VARIABLES.flatMap((name) => process.env[name] ?? []),
    ...(workTree ? LOCAL_REGISTRY_FILES.flatMap((name) => [join(workTree, name), join(workTree, root, name)]) : []),
    "/etc/pip.conf",
  ];
  const texts = await Promise.all(files.map((file) => readFile(file, "utf8").catch(() => "")));
  const variables = Object.entries(process.env) as [string, string][];
  const everything = [...texts, ...variables.map(([, value]) => value)].join("\n");
  const written = texts.flatMap((text) => [...text.matchAll(SECRET_SETTING)].map(([, value = ""]) => value));
  return [
    ...variables.flatMap(([name, value]) => (isSecretName(name, value) ? [value] : [])),
    ...written.map((value) => process.env[/^\$\{(\w+)/.exec(value)?.[1] ?? ""] ?? value),
    ...[...everything.matchAll(/https?:\/\/(?:[^\s/:@]*:)?([^\s/@]+)@/g)].map(([, password = ""]) => password),
  ];
}
