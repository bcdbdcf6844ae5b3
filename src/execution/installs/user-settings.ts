import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { KEY_VARIABLES } from "../../models/providers.ts";
import { entriesOf, expandHome } from "../../system/host-paths.ts";
import { withoutUserInfo } from "../../system/redact.ts";
import { anyOf } from "../patterns.ts";
import { gitConfigFor, gitRemoteSettings, type HostFilter, netrcFor } from "./host-logins.ts";
import { inHome, isCredential, publicValue, type RegistrySettings, type Rewrite } from "./registry-settings.ts";

/** The variable in which the user lists further variables for the steps that download. */
export const INSTALL_ENV_VARIABLE = "REPOTRIAL_INSTALL_ENV";

/**
 * `registries` is for a step that downloads. `all` adds the logins to every host, and is only for a step in which no
 * code of the repository or of a dependency can run.
 */
export type Credentials = "none" | "registries" | "all";

/** What one command gets of the user's settings. */
export interface GrantedSettings {
  variables: Record<string, string>;
  /** Texts by their path in the install's home. */
  files: Record<string, string>;
  /** Texts by their path in the checkout, where it has no such file itself. */
  localFiles: Record<string, string>;
  /** The certificates and local registries that those settings name. */
  mounts: string[];
}

/** The user's own checkout of the repository, and the project's folder in it. */
export interface WorkTree {
  path: string;
  root: string;
}

const PROXIES = /^(https?|all|no|ftp)_proxy$/i;
const CERTIFICATES = anyOf({
  openssl: /^(SSL_CERT_(FILE|DIR)|NIX_SSL_CERT_FILE)$/,
  node: /^NODE_EXTRA_CA_CERTS$/,
  python: /^(REQUESTS|CURL)_CA_BUNDLE$/,
  git: /^GIT_SSL_\w+$/,
});
export const COMPILERS = anyOf({
  programs: /^(CC|CXX)$/,
  flags: /^(C|CXX|CPP|LD|ARCH|MAKE)FLAGS$/,
  searchPaths: /^(CPATH|(LD_)?LIBRARY_PATH|PKG_CONFIG_PATH)$/,
  macOS: /^(SDKROOT|DEVELOPER_DIR|MACOSX_DEPLOYMENT_TARGET)$/,
});

/** An install never gets these variables just because a settings file names them. */
const NEVER_NAMED = [...KEY_VARIABLES, "CLAUDE_CODE_OAUTH_TOKEN", "CURSOR_API_KEY", "REPOTRIAL_QUEUE", "HOME", "PATH"];

const VARIABLE_REFERENCE = anyOf(
  {
    inBraces: /\$\{(?:env\.)?(\w+)[^}]*\}/,
    gradleCall: /(?:getenv|environmentVariable)\(["'](\w+)["']\)/,
    groovyProperty: /System\.env\.(\w+)/,
  },
  "g",
);
const HOME_REFERENCE = /(?<=[\s"'=])~(?=\/)|\$\{user\.home\}/g;
const REGISTRY_LINE = /registry|index|find-links|auth|passw|username|proxy|\burl\b|\bvalue\b|git\+|@ ?https?:/i;
const DEPENDENCY_ADDRESS = /index|find-links|registry|^\s*url\s*=|git\+|\bgit\s*=|@ ?https?:/i;
const PATH_SETTING = anyOf(
  {
    certificate: /ca_?(file|info|path|bundle)|cert|key_?file|ssl_?key|store=/,
    localPackages: /find.links|constraint|file:|local-registry|directory/,
    toolchain: /nodedir|jdkHome|java\.home|MAVEN_ARGS/,
  },
  "i",
);
/** A path is one word of a list, or else a whole value, which may have spaces. */
const PATHS = [/(?<=^|[\s"'=>,]|file:\/\/)~?\/[^\s"'<,|]+/g, /(?<=[=:] |["'=>])~?\/[^"'<]*[^\s"'<]/g];

/** Reads what an install may get of the user's variables and files. Nothing else reaches it. */
export class UserSettings {
  private git: Promise<[string, string][]> | undefined;

  constructor(private readonly workTree: WorkTree | undefined) {}

  /** The settings of `registries`. Those among `trusted` come with their credentials. */
  async grant(
    registries: RegistrySettings[],
    trusted: RegistrySettings[],
    credentials: Credentials,
  ): Promise<GrantedSettings> {
    const isGeneral = (name: string) => [PROXIES, CERTIFICATES, COMPILERS].some((names) => names.test(name));
    const grant: GrantedSettings = { variables: variablesWhere(isGeneral), files: {}, localFiles: {}, mounts: [] };
    const addresses: string[] = [];
    for (const registry of registries) {
      const withCredentials = credentials !== "none" && trusted.includes(registry);
      const settings = await this.settingsOf(registry, withCredentials);
      Object.assign(grant.variables, settings.variables);
      Object.assign(grant.files, settings.files);
      Object.assign(grant.localFiles, settings.localFiles);
      if (withCredentials) addresses.push(...textsOf(settings), ...(await this.dependencyAddresses(registry)));
    }
    const hosts = new Set(addresses.join("\n").match(/[\w.-]+/g));
    await this.addLogins(grant, (host) => credentials === "all" || hosts.has(host));

    const passed = credentials === "none" ? {} : passedVariables(credentials === "all" ? ["SSH_AUTH_SOCK"] : []);
    Object.assign(grant.variables, passed);
    if (passed.SSH_AUTH_SOCK) {
      grant.files[".ssh/known_hosts"] = await readText(inHome(".ssh/known_hosts"));
      grant.variables.GIT_SSH_COMMAND ??= 'ssh -o BatchMode=yes -o UserKnownHostsFile="$HOME/.ssh/known_hosts"';
    }
    const stored = credentials === "all" ? await readText(inHome(".git-credentials")) : "";
    if (stored) {
      grant.files[".git-credentials"] = stored;
      grant.files[".gitconfig"] += "[credential]\nhelper = store\n";
    }
    const lines = textsOf(grant).flatMap((text) => text.split("\n"));
    const named = lines
      .filter((line) => PATH_SETTING.test(line))
      .flatMap((line) => PATHS.flatMap((path) => line.match(path) ?? []));
    grant.mounts = [...named.map(expandHome), ...Object.values(passed).filter((value) => value.startsWith("/"))];
    return grant;
  }

  /** The variables that a commit's own registry settings name, that the user has set, and that no install gets. */
  async withheldFrom(folder: string, registries: RegistrySettings[]): Promise<string[]> {
    const { variables } = await this.grant(registries, registries, "registries");
    const texts = await Promise.all(registries.map(({ projectFiles }) => textsIn(folder, projectFiles)));
    return Object.keys(variablesNamedIn(texts.flat())).filter((name) => !(name in variables));
  }

  private async settingsOf(
    registry: RegistrySettings,
    withCredentials: boolean,
  ): Promise<Omit<GrantedSettings, "mounts">> {
    const copyOf = async (paths: (string | undefined)[], rewrite: Rewrite) => {
      const texts = await Promise.all([...new Set(paths)].map((path) => (path ? readText(path) : "")));
      const text = texts.filter(Boolean).join("\n");
      // The install has another home.
      return text && rewrite(text, withCredentials).replace(HOME_REFERENCE, () => inHome(""));
    };
    const files: GrantedSettings["files"] = {};
    for (const { from, to, rewrite } of registry.files()) files[to] = await copyOf(from, rewrite);
    const localFiles: GrantedSettings["localFiles"] = {};
    for (const [folder, path] of this.projectFolders()) {
      for (const [name, rewrite] of Object.entries(registry.localFiles ?? {}))
        localFiles[join(folder, name)] = await copyOf([join(path, name)], rewrite);
    }

    // Only the user's current checkout counts, since they install with those very files. A commit could name any
    // variable.
    const scripts = Object.entries(files).flatMap(([path, text]) => (path.startsWith(".gradle/init") ? text : []));
    const named = variablesNamedIn([...scripts, ...(await this.projectTexts(registry.projectFiles))]);
    const registryVariables = variablesWhere((name) => registry.isSetting(name));
    if (withCredentials) return { variables: { ...named, ...registryVariables }, files, localFiles };

    const variables: GrantedSettings["variables"] = {};
    // Yarn refuses to start if a variable in its settings is not set.
    for (const [name, value] of Object.entries({ ...named, ...passedVariables([]) }))
      variables[name] = /^https?:\/\//.test(value) ? withoutUserInfo(value) : "withheld";
    for (const [name, value] of Object.entries(registryVariables)) {
      if (!isCredential(name)) variables[name] = publicValue(name, value);
    }
    return { variables, files, localFiles };
  }

  private async addLogins({ files }: GrantedSettings, isAllowed: HostFilter): Promise<void> {
    this.git ??= gitRemoteSettings();
    files[".netrc"] = await netrcFor(isAllowed);
    files[".gitconfig"] = gitConfigFor(await this.git, isAllowed);
  }

  private async dependencyAddresses({ projectFiles, manifests }: RegistrySettings): Promise<string[]> {
    const texts = [...(await this.projectTexts(projectFiles)), ...(await this.projectTexts(manifests))];
    // A manifest's own `"url"` is the project's address, and not that of a dependency.
    const isDependency = (line: string) => DEPENDENCY_ADDRESS.test(line) && !/"(url|repository)":/.test(line);
    return texts.flatMap((text) => text.split("\n")).filter(isDependency);
  }

  /** The top of the work tree and the project's folder, each by its path in the repository and on this machine. */
  private projectFolders(): Map<string, string> {
    const { workTree } = this;
    return new Map(workTree && ["", workTree.root].map((folder) => [folder, join(workTree.path, folder)]));
  }

  private async projectTexts(names: RegExp | undefined): Promise<string[]> {
    const texts = await Promise.all([...this.projectFolders().values()].map((folder) => textsIn(folder, names)));
    return texts.flat();
  }
}

/** Everything that a grant holds, as lines of settings. */
export function textsOf({ variables, files, localFiles }: Omit<GrantedSettings, "mounts">): string[] {
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  return [...lines, ...Object.values(files), ...Object.values(localFiles)];
}

async function textsIn(folder: string, names: RegExp | undefined): Promise<string[]> {
  const paths = ["", ".mvn", "requirements"].flatMap((inner) => entriesOf(join(folder, inner)));
  return Promise.all(paths.filter((path) => names?.test(relative(folder, path))).map(readText));
}

/** The user's variables that the registry settings in these texts name. */
function variablesNamedIn(texts: string[]): Record<string, string> {
  const lines = texts.flatMap((text) => text.split("\n")).filter((line) => !/^\s*[#;]/.test(line));
  const settings = lines.filter((line) => REGISTRY_LINE.test(line.replace(VARIABLE_REFERENCE, "")));
  const names = [...settings.join("\n").matchAll(VARIABLE_REFERENCE)].flatMap((match) => match.slice(1));
  return variablesWhere((name) => names.includes(name) && !NEVER_NAMED.includes(name));
}

function passedVariables(further: string[]): Record<string, string> {
  const names = [...(process.env[INSTALL_ENV_VARIABLE] ?? "").split(/[\s,]+/), ...further];
  return variablesWhere((name) => names.includes(name));
}

function variablesWhere(isWanted: (name: string) => boolean): Record<string, string> {
  const entries = Object.entries(process.env).flatMap(([name, value]) =>
    value && isWanted(name) ? [[name, value]] : [],
  );
  return Object.fromEntries(entries);
}

function readText(path: string): Promise<string> {
  return readFile(path, "utf8").catch(() => "");
}
