import { lstatSync } from "node:fs";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { hashData } from "../../common/hash.ts";
import { shellWord } from "../../common/shell-word.ts";
import { Fault } from "../../domain/errors.ts";
import type { ReportActivity } from "../../domain/progress.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { redact } from "../../system/redact.ts";
import { removeLargeTree, scratch } from "../../system/scratch.ts";
import { isWithin } from "../sandboxes/host-view.ts";
import type { Exit, Sandbox } from "../sandboxes/sandbox.ts";
import { describeExit } from "../sandboxes/supervise.ts";
import { secretsIn } from "./credentials.ts";
import { lastCommandIn, REGISTRY_OUTAGE } from "./install-log.ts";
import { OutwardLinks } from "./outward-links.ts";
import { mountsFor, programMounts, userPrograms } from "./programs.ts";
import { ALL_REGISTRIES } from "./registries.ts";
import type { RegistrySettings } from "./registry-settings.ts";
import { type Credentials, type GrantedSettings, UserSettings, type WorkTree } from "./user-settings.ts";

const LIMITS = { seconds: 1800, memoryMb: 16_384, outputMb: 256 };

export interface InstallerOptions {
  sandbox: Sandbox;
  /** The one folder that commands may write to, beside the package cache. */
  folder: string;
  /** The package cache. Without one, downloads last for one command. */
  downloads?: string | undefined;
  /** The package managers whose settings the commands get, unless they name others. */
  registries?: RegistrySettings[] | undefined;
  workTree?: WorkTree | undefined;
  /** The checkouts in `folder`. They get the work tree's uncommitted registry settings. */
  checkouts?: string[];
  /** Folders to show read-only, and to put last on the path. */
  mounts?: string[];
  /** Folders that stay hidden even if they are on the user's path. */
  hidden?: string[];
  report?: ReportActivity | undefined;
  signal?: AbortSignal | undefined;
}

export interface InstallOptions {
  cwd: string;
  env?: Record<string, string>;
  /** The default is none. */
  credentials?: Credentials;
  registries?: RegistrySettings[];
  /** Further folders of our cache that it may write to. */
  writable?: string[];
  /** The command fetches a tool for all repositories, so it takes nothing from this repository's package cache. */
  isShared?: boolean;
  /** Keeps the command out of the log. */
  quiet?: boolean;
}

/**
 * Runs package managers in the sandbox, with the network. Each command gets a new home that holds only copies of the
 * user's registry settings, and it gets only those of the user's variables that are such settings. The log is the only
 * record of what the commands printed, and holds no credential.
 */
export class Installer {
  private text = "";
  private readonly secrets = new Set<string>();
  private readonly shown: string[] = [];
  private readonly settings: UserSettings;
  /** Undefined without a sandbox, where commands have the user's rights anyway. */
  private readonly links: OutwardLinks | undefined;
  /** The last command could not reach a registry, or was refused. A retry with fewer packages must not be cached. */
  hadOutage = false;

  constructor(private readonly options: InstallerOptions) {
    this.settings = new UserSettings(options.workTree);
    this.links = options.sandbox.isolation === "sandbox" ? new OutwardLinks(options.folder) : undefined;
    this.links?.takeOut();
  }

  get log(): string {
    return redact(this.text, [...this.secrets]);
  }

  /** Lets all later commands read these paths, such as a toolchain's. */
  show(...paths: string[]): void {
    this.shown.push(...paths);
  }

  /** Whether a step that downloads gets any credentials. */
  async hasCredentials(): Promise<boolean> {
    const { registries = [] } = this.options;
    const publicGrant = await this.settings.grant(registries, [], "none");
    const downloadGrant = await this.settings.grant(registries, registries, "registries");
    return hashData(downloadGrant) !== hashData(publicGrant);
  }

  /** The user's variables that the registry settings in `folder` name, and that no command gets. */
  withheldFrom(folder: string): Promise<string[]> {
    return this.settings.withheldFrom(folder, this.options.registries ?? []);
  }

  /** Empties the folder, and calls `fill` to fill it again. */
  async startOver(fill: () => Promise<unknown>): Promise<void> {
    this.links?.putBack();
    for (const path of entriesOf(this.options.folder)) await removeLargeTree(path);
    await fill();
    this.links?.takeOut();
  }

  /** Restores a finished environment's links to the outside, such as that of a virtual environment to its Python. */
  release(environment: string): void {
    this.links?.putBack(environment);
  }

  /** The command's standard output, or undefined if it failed. */
  attempt(argv: string[], options: InstallOptions): Promise<string | undefined> {
    const { registries = this.options.registries ?? [] } = options;
    return this.execute(argv, options, { registries, trusted: registries, words: [] });
  }

  /**
   * Runs the user's own install step, with the credentials of the project's package managers and of any that it names.
   */
  async runLine(line: string, options: InstallOptions): Promise<void> {
    const { registries: own = this.options.registries ?? [] } = options;
    const trusted = ALL_REGISTRIES.filter((registry) => own.includes(registry) || registry.programs.test(line));
    const needs = { registries: ALL_REGISTRIES, trusted, words: line.match(/\w[\w.+-]*/g) ?? [] };
    const stdout = await this.execute(["/bin/sh", "-c", line], { ...options, credentials: "registries" }, needs);
    if (stdout === undefined) throw this.failure();
  }

  async run(argv: string[], options: InstallOptions): Promise<string> {
    const stdout = await this.attempt(argv, options);
    if (stdout === undefined) throw this.failure();
    return stdout;
  }

  /** The fault for a failed install. Its message is `cause`, or else the first errors of the last command. */
  failure(cause?: string): Fault {
    const { log } = this;
    const lines = lastCommandIn(log).split("\n").slice(1, -1);
    const errors = lines.filter(
      (line) => /\berr(or)?\b|ERR_|×|cause:|^> \w+ not /i.test(line) && !/^\[(INFO|WARN)/.test(line),
    );
    const summary = (errors.length > 0 ? errors.slice(0, 2) : lines.slice(-2)).join(" ").replace(/\s+/g, " ").trim();
    return new Fault("install-failed", `The install failed: ${cause ?? summary.slice(0, 300)}`, { log });
  }

  private async execute(argv: string[], options: InstallOptions, needs: CommandNeeds): Promise<string | undefined> {
    this.options.report?.(`installing: ${commandName(argv)}`);
    const grant = await this.settings.grant(needs.registries, needs.trusted, options.credentials ?? "none");
    const publicGrant = await this.settings.grant(needs.registries, [], "none");
    for (const secret of secretsIn(grant, publicGrant)) this.secrets.add(secret);

    // The home is kept out of the cache, so that no credential is ever written there.
    await using home = await scratch(undefined, removeLargeTree);
    const localLinks = await this.fillHome(home.path, grant);
    const stdout: Buffer[] = [];
    let exit: Exit;
    try {
      this.links?.putBack();
      exit = await this.inSandbox(argv, options, { ...needs, grant, home: home.path, stdout });
    } finally {
      this.links?.takeOut();
      for (const link of localLinks) await this.unlink(link);
    }
    this.hadOutage = exit.code !== 0 && REGISTRY_OUTAGE.test(exit.output);
    if (!options.quiet) {
      const ending = exit.code === 0 ? "" : `[${describeExit(exit)}]\n`;
      this.text += `$ ${argv.map(shellWord).join(" ")}\n${exit.output}${ending}`;
    }
    return exit.code === 0 ? Buffer.concat(stdout).toString() : undefined;
  }

  /** Writes the copies of the user's settings. Links those that belong in a checkout there, and returns the links. */
  private async fillHome(home: string, { files, localFiles }: GrantedSettings): Promise<string[]> {
    const write = async (path: string, text: string) => {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text, { mode: 0o600 });
    };
    for (const [path, text] of Object.entries(files)) if (text) await write(join(home, path), text);
    const links: string[] = [];
    for (const [path, text] of Object.entries(localFiles).filter(([, text]) => text)) {
      const copy = join(home, "project", path);
      const places = (this.options.checkouts ?? []).map((checkout) => join(checkout, path));
      for (const link of places.filter((place) => !lstatSync(place, { throwIfNoEntry: false }))) {
        await write(copy, text);
        await symlink(copy, link);
        links.push(link);
      }
    }
    return links;
  }

  private async unlink(link: string): Promise<void> {
    if (this.links) this.links.forget(link);
    else await rm(link, { force: true });
  }

  private async inSandbox(argv: string[], options: InstallOptions, prepared: PreparedCommand): Promise<Exit> {
    const { sandbox, folder, downloads, mounts = [], hidden = [], signal } = this.options;
    const { grant, home, registries, stdout } = prepared;
    // A step that has all logins takes nothing from a cache that foreign code has written to.
    const part = options.credentials === "all" ? "trusted" : "open";
    const cache = downloads && !options.isShared ? join(downloads, part) : join(home, ".cache");
    const writable = [folder, cache, ...(options.writable ?? [])];
    for (const path of writable) await mkdir(path, { recursive: true });
    for (const registry of registries) await registry.prepare?.(home, cache);

    const programs = userPrograms(prepared.words, hidden);
    const variables: Record<string, string> = {
      PATH: process.env.PATH ?? "",
      HOME: home,
      XDG_CONFIG_HOME: join(home, ".config"),
      XDG_CACHE_HOME: cache,
      USER: "user",
      LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
      CI: "true",
      NO_COLOR: "1",
      GIT_TERMINAL_PROMPT: "0",
      ...programs.variables,
      ...grant.variables,
      ...Object.assign({}, ...registries.map((registry) => registry.locations(home, cache))),
      ...options.env,
    };
    variables.PATH = [variables.PATH, ...mounts.flatMap((path) => [join(path, "bin"), path])].join(":");
    // Java takes the home folder from the system's list of users.
    variables.JAVA_TOOL_OPTIONS = `${variables.JAVA_TOOL_OPTIONS ?? ""} "-Duser.home=${home}"`.trim();

    // The install may point a link in its own folder anywhere, so no such link is followed.
    const isOutside = (path: string) => !isWithin(path, folder);
    const commandMounts = argv.slice(0, 1).filter(isOutside).flatMap(programMounts);
    const wanted = [...programs.mounts, ...commandMounts, ...grant.mounts, ...this.shown, ...mounts].filter(isOutside);
    await using box = await sandbox.open();
    return await box.exec({
      argv: ["/bin/sh", "-c", 'cd "$0" && exec "$@"', options.cwd, ...argv],
      env: { TMPDIR: box.inside("tmp"), ...variables },
      limits: LIMITS,
      signal,
      mounts: mountsFor(wanted, hidden),
      writable: [home, ...writable],
      hasNetwork: true,
      onOutput: (stream, chunk) => stream === "stdout" && stdout.push(chunk),
    });
  }
}

/**
 * The registries whose settings a command gets, those whose credentials it gets, and its words that may be programs.
 */
interface CommandNeeds {
  registries: RegistrySettings[];
  trusted: RegistrySettings[];
  words: string[];
}

interface PreparedCommand extends CommandNeeds {
  grant: GrantedSettings;
  home: string;
  stdout: Buffer[];
}

/** The program and the plain words after it, as in "npm ci". No option is shown, since one may hold a credential. */
function commandName(argv: string[]): string {
  if (argv[0] === "/bin/sh") return "a shell command";
  const [first = "", ...rest] = argv[0] === process.execPath ? argv.slice(1) : argv;
  const words = rest[0] === "-m" ? rest.slice(1) : rest;
  const end = words.findIndex((word) => !/^[a-z][a-z:-]*$/.test(word));
  return [basename(first).replace(/(-cli)?\.[cm]?js$/, ""), ...words.slice(0, end < 0 ? undefined : end)].join(" ");
}
