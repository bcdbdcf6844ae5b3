import { existsSync } from "node:fs";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { stringify as stringifyToml } from "smol-toml";
import { parse as parseYaml, stringify as stringifyYaml } from "yaml";
import { entriesOf } from "../../system/host-paths.ts";
import { anyOf } from "../patterns.ts";
import { type ConfigTable, readIni, readToml, tableAt } from "../project-files/config-files.ts";
import {
  inConfigHome,
  inHome,
  keepLines,
  onlyWithCredentials,
  type RegistrySettings,
  type Rewrite,
  type SettingsFile,
  withoutCredentials,
} from "./registry-settings.ts";

/** Settings that name the user's own folders, or that tie a package manager to the script that started us. */
const NODE_LOCAL = new Set(
  [
    "cache cachedir cachefolder storedir statedir virtualstoredir logsdir tmp devdir yarnofflinemirror",
    "prefix localprefix globalprefix globaldir globalbindir globalfolder userconfig globalconfig initmodule",
    "useragent omit production loglevel yes call package nodegyp npmversion yarnpath plugins rcfilename",
  ].flatMap((line) => line.split(" ")),
);

function isNodeSetting(setting: string): boolean {
  return !NODE_LOCAL.has(setting.toLowerCase().replace(/[-_]/g, ""));
}

/** The values go into the copy and not into variables, which a repository's own settings could send anywhere. */
function withVariablesFilledIn(text: string): string {
  return text.replace(/\$\{(\w+)(?:\?|:?-[^}]*)?\}/g, (reference, name: string) => process.env[name] || reference);
}

const npmrc: Rewrite = (text, withCredentials) =>
  keepLines(isNodeSetting)(withVariablesFilledIn(text), withCredentials);

const nodeYaml: Rewrite = (text, withCredentials) => {
  const fillIn = (_name: unknown, value: unknown) => (typeof value === "string" ? withVariablesFilledIn(value) : value);
  const settings = tableAt(parseYaml(text, fillIn, { schema: "failsafe", logLevel: "silent" }));
  const kept = Object.fromEntries(Object.entries(settings).filter(([name]) => isNodeSetting(name)));
  return stringifyYaml(withCredentials ? kept : withoutCredentials(kept), { schema: "failsafe" });
};

export const nodeRegistries: RegistrySettings = {
  programs: /\b(npm|npx|pnpm|yarn|corepack|bun)\b/,
  isSetting(variable) {
    const setting = /^(?:p?npm_config|yarn)_(.+)/i.exec(variable)?.[1];
    if (setting) return isNodeSetting(setting);
    return /^COREPACK_NPM_|^NODE_TLS_|_MIRROR$|_BINARY_(SITE|HOST)$/.test(variable);
  },
  files() {
    const { env } = process;
    const prefix = dirname(dirname(process.execPath));
    const global = env.NPM_CONFIG_GLOBALCONFIG ?? env.npm_config_globalconfig ?? join(prefix, "etc/npmrc");
    const user = env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig ?? inHome(".npmrc");
    const pnpm = (name: string, rewrite: Rewrite) => ({
      from: [inConfigHome(`pnpm/${name}`), inHome(`Library/Preferences/pnpm/${name}`)],
      to: `.config/pnpm/${name}`,
      rewrite,
    });
    return [
      { from: ["/etc/npmrc", global, user], to: ".npmrc", rewrite: npmrc },
      { from: [inHome(".yarnrc")], to: ".yarnrc", rewrite: npmrc },
      { from: [inHome(".yarnrc.yml")], to: ".yarnrc.yml", rewrite: nodeYaml },
      pnpm("rc", npmrc),
      pnpm("auth.ini", npmrc),
      pnpm("config.yaml", nodeYaml),
    ];
  },
  localFiles: { ".npmrc": npmrc, ".yarnrc": npmrc, ".yarnrc.yml": nodeYaml },
  projectFiles: /^\.(npmrc|yarnrc|yarnrc\.yml)$/,
  manifests: /^package\.json$/,
  locations: (home, cache) => ({
    npm_config_userconfig: join(home, ".npmrc"),
    npm_config_cache: join(cache, "npm"),
    npm_config_logs_dir: join(home, "npm-logs"),
    npm_config_update_notifier: "false",
    npm_config_store_dir: join(cache, "pnpm-store"),
    pnpm_config_store_dir: join(cache, "pnpm-store"),
    YARN_GLOBAL_FOLDER: join(cache, "yarn-global"),
  }),
};

/** Settings of pip, uv and Poetry that name the user's own folders or interpreter, or that serve to publish. */
const PYTHON_LOCAL_NAMES = anyOf({
  folders: /cache|config|data|home|log|src|user|target|prefix|root|project|tool|link.mode/,
  interpreter: /require.v|python$|system.python|virtualenvs/,
  publishing: /publish|pypi.token/,
});
const PYTHON_LOCAL = new RegExp(`^(${PYTHON_LOCAL_NAMES.source})`, "i");

/** pip's files, of which the later ones win. */
export function pipFiles(): string[] {
  return [
    "/etc/xdg/pip/pip.conf",
    "/etc/pip.conf",
    inHome(".pip/pip.conf"),
    inHome("Library/Application Support/pip/pip.conf"),
    inConfigHome("pip/pip.conf"),
    process.env.PIP_CONFIG_FILE ?? "",
  ];
}

/** pip refuses a section that comes twice, so the joined files are merged. */
const pipConf: Rewrite = (text, withCredentials) => {
  const parts = text.split(/^(?=\[)/m).map(readIni);
  const sections = ["global", "install"].map((section) => {
    const settings = parts.flatMap((part) => Object.entries(part[section] ?? {}));
    const merged = new Map(settings.map(([name, value]) => [name.replaceAll("_", "-"), value]));
    const lines = [...merged].map(([name, value]) => `${name} = ${value.replace(/\s*\n\s*/g, " ").trim()}`);
    return [`[${section}]`, ...lines].join("\n");
  });
  return keepLines((name) => !PYTHON_LOCAL.test(name))(sections.join("\n"), withCredentials);
};

function tomlWith(choose: (settings: ConfigTable) => ConfigTable): Rewrite {
  return (text, withCredentials) => {
    const kept = choose(readToml(text));
    return stringifyToml(withCredentials ? kept : withoutCredentials(kept));
  };
}

function entriesWhere(table: ConfigTable, isKept: (name: string) => boolean): ConfigTable {
  return Object.fromEntries(Object.entries(table).filter(([name]) => isKept(name)));
}

const pythonToml = tomlWith((settings) => entriesWhere(settings, (name) => !PYTHON_LOCAL.test(name)));

export const pythonRegistries: RegistrySettings = {
  programs: /\b(pip[\d.]*|pipenv|uvx?|poetry|pdm|hatch|tox)\b/,
  isSetting(variable) {
    const setting = /^(?:PIP|UV|POETRY)_(.+)/.exec(variable)?.[1];
    return setting !== undefined && !PYTHON_LOCAL.test(setting) && setting !== "PYTHON_INSTALL_DIR";
  },
  files() {
    const uv = process.env.UV_CONFIG_FILE ?? inConfigHome("uv/uv.toml");
    const poetry = ["config.toml", "auth.toml"].map((name) => ({
      from: [inConfigHome(`pypoetry/${name}`), inHome(`Library/Application Support/pypoetry/${name}`)],
      to: `.config/pypoetry/${name}`,
      rewrite: pythonToml,
    }));
    return [
      { from: pipFiles(), to: ".config/pip/pip.conf", rewrite: pipConf },
      { from: [uv], to: ".config/uv/uv.toml", rewrite: pythonToml },
      { from: ["/etc/uv/uv.toml"], to: ".config/system/uv/uv.toml", rewrite: pythonToml },
      ...poetry,
    ];
  },
  localFiles: { "uv.toml": pythonToml },
  projectFiles: /^(.*requirements.*\.(txt|in)|Pipfile|pyproject\.toml|uv\.toml)$/,
  manifests: /^setup\.(py|cfg)$/,
  locations: (home, cache) => ({
    PIP_CONFIG_FILE: join(home, ".config/pip/pip.conf"),
    XDG_CONFIG_DIRS: join(home, ".config/system"),
    POETRY_CONFIG_DIR: join(home, ".config/pypoetry"),
    PIP_CACHE_DIR: join(cache, "pip"),
    UV_CACHE_DIR: join(cache, "uv"),
    POETRY_CACHE_DIR: join(cache, "poetry"),
    // With a hard link, a change to an environment would reach the cache.
    UV_LINK_MODE: "copy",
  }),
};

const isGoSetting = (name: string) => /^GO(PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE|VCS|AUTH)$/.test(name);

export const goRegistries: RegistrySettings = {
  programs: /\bgo\b/,
  isSetting: isGoSetting,
  files() {
    const usual = [inConfigHome("go/env"), inHome("Library/Application Support/go/env")];
    const from = process.env.GOENV ? [process.env.GOENV] : usual;
    return [{ from, to: ".config/go/env", rewrite: keepLines(isGoSetting) }];
  },
  locations: (home, cache) => ({
    GOENV: join(home, ".config/go/env"),
    GOMODCACHE: join(cache, "go"),
    GOFLAGS: "-modcacherw",
  }),
};

/** The token under `registry` is the one that publishes to the public registry. No download needs it. */
const cargoToml = tomlWith((settings) => ({
  ...entriesWhere(settings, (name) => /^(registries|source|http|net|credential-alias)$/.test(name)),
  registry: entriesWhere(tableAt(settings, "registry"), (name) => name !== "token"),
}));

export const cargoRegistries: RegistrySettings = {
  programs: /\bcargo\b/,
  isSetting: (variable) =>
    /^CARGO_(REGISTRIES|REGISTRY|HTTP|NET)_/.test(variable) && variable !== "CARGO_REGISTRY_TOKEN",
  files() {
    const folder = process.env.CARGO_HOME ?? inHome(".cargo");
    return ["config", "credentials"].map((name) => ({
      from: [[name, `${name}.toml`].map((file) => join(folder, file)).find((path) => existsSync(path))],
      to: `.cargo/${name}.toml`,
      rewrite: cargoToml,
    }));
  },
  manifests: /^Cargo\.toml$/,
  locations: (home) => ({ CARGO_HOME: join(home, ".cargo") }),
  // Cargo keeps its downloads, and the locks on them, beside its credentials.
  async prepare(home, cache) {
    await mkdir(join(home, ".cargo"), { recursive: true });
    for (const name of ["registry", "git", ".package-cache", ".package-cache-mutate"]) {
      const shared = join(cache, `cargo-${name}`);
      // An install may have put anything there, so nothing that exists is opened.
      await (name.startsWith(".") ? writeFile(shared, "", { flag: "wx" }) : mkdir(shared)).catch(() => {});
      await symlink(shared, join(home, ".cargo", name));
    }
  },
};

function mavenSettings(text: string): string {
  const isForSigning = (server: string) => server.includes("<passphrase>") && !/<(username|privateKey)>/.test(server);
  const escaped = (value: string) => value.replace(/[<&]/g, (char) => `&#${char.charCodeAt(0)};`);
  return text
    .replace(/<!--[\s\S]*?-->/g, "")
    .replace(/<(localRepository|gpg\.[\w.]+)>[\s\S]*?<\/\1>/g, "")
    .replace(/<server>[\s\S]*?<\/server>/g, (server) => (isForSigning(server) ? "" : server))
    .replace(/\$\{env\.(\w+)\}/g, (reference, name: string) => escaped(process.env[name] ?? reference));
}

const GRADLE_PUBLISHING = /^(ORG_GRADLE_PROJECT_)?(signing|gradle\.publish\.|mavenCentral|ossrh|sonatype)/i;

function gradleProperties(text: string): string {
  const lines = text.replace(/\\\r?\n\s*/g, "").split(/\r?\n/);
  return lines.filter((line) => !/^\s*[#!]/.test(line) && !GRADLE_PUBLISHING.test(line.trim())).join("\n");
}

export const mavenRegistries: RegistrySettings = {
  programs: /\bmvnw?\b/,
  isSetting: (variable) => /^(MAVEN_(OPTS|ARGS)|MVNW_\w+|JAVA_TOOL_OPTIONS)$/.test(variable),
  files: () => [
    { from: [inHome(".m2/settings.xml")], to: ".m2/settings.xml", rewrite: onlyWithCredentials(mavenSettings) },
    { from: [inHome(".m2/settings-security.xml")], to: ".m2/settings-security.xml", rewrite: onlyWithCredentials() },
    { from: [inHome(".m2/toolchains.xml")], to: ".m2/toolchains.xml", rewrite: (text) => text },
  ],
  projectFiles: /^(\.mvn\/)?\w*settings\.xml$/,
  locations: () => ({}),
};

export const gradleRegistries: RegistrySettings = {
  programs: /\bgradlew?\b/,
  isSetting: (variable) =>
    /^(ORG_GRADLE_PROJECT_.+|(GRADLE|JAVA)_OPTS|JAVA_TOOL_OPTIONS)$/.test(variable) &&
    !GRADLE_PUBLISHING.test(variable),
  files() {
    const folder = process.env.GRADLE_USER_HOME ?? inHome(".gradle");
    const file = (name: string, rewrite?: (text: string) => string): SettingsFile => ({
      from: [join(folder, name)],
      to: join(".gradle", name),
      rewrite: onlyWithCredentials(rewrite),
    });
    const scripts = entriesOf(join(folder, "init.d")).map((path) => join("init.d", basename(path)));
    return [
      file("gradle.properties", gradleProperties),
      ...["init.gradle", "init.gradle.kts", ...scripts].map((name) => file(name)),
    ];
  },
  projectFiles: /^(build|settings)\.gradle(\.kts)?$/,
  locations: (home) => ({ GRADLE_USER_HOME: join(home, ".gradle") }),
};

/** For fetching a toolchain. */
export const condaRegistries: RegistrySettings = {
  programs: /\b(conda|mamba|micromamba)\b/,
  isSetting: (variable) => /^(CONDA|MAMBA)_(SSL_|CHANNEL|PROXY|CUSTOM_|DEFAULT_CHANNELS|REMOTE_)/.test(variable),
  files: () =>
    [".condarc", ".mambarc"].map((name) => ({
      from: [(name === ".condarc" && process.env.CONDARC) || inHome(name)],
      to: name,
      rewrite: onlyWithCredentials(),
    })),
  locations: (home, cache) => ({ CONDA_PKGS_DIRS: join(cache, "conda"), MAMBA_ROOT_PREFIX: join(home, "mamba") }),
};

export const ALL_REGISTRIES = [
  nodeRegistries,
  pythonRegistries,
  goRegistries,
  cargoRegistries,
  mavenRegistries,
  gradleRegistries,
  condaRegistries,
];
