import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { DAY_MS } from "../../common/dates.ts";
import { memo } from "../../common/memo.ts";
import { Fault } from "../../domain/errors.ts";
import { findProgram } from "../../system/find-program.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { fillOnce } from "../../system/scratch.ts";
import { Installer } from "../installs/installer.ts";
import { condaRegistries } from "../installs/registries.ts";
import { processSandbox } from "../sandboxes/process-sandbox.ts";

/** A recipe may come from anybody's archive, and its release line goes into a path and a command. */
export const RELEASE_LINE = /^\w[\w.+-]*$/;

/** An interpreter on this machine. */
export interface Toolchain {
  /** The release line, such as `3.11` or `20`. */
  line: string;
  version: string;
  program: string;
  prefix: string;
}

export interface ToolchainSource {
  /** The name to show in messages. */
  title: string;
  condaPackage: string;
  /** The interpreter's path within a prefix. */
  program: string;
  /** Interpreters that may be installed, the user's first choice first. */
  candidates(): string[];
  probe(program: string): Promise<Toolchain | undefined>;
  /** Fetches a release line by the ecosystem's own means into `folder`, if there are any. */
  download?(line: string, folder: string, installer: Installer): Promise<boolean>;
}

/** Finds an ecosystem's interpreters, and fetches a missing one where the machine has a tool for that. */
export class Toolchains {
  private found: Promise<Toolchain[]> | undefined;
  private readonly fetched = new Map<string, Promise<Toolchain>>();

  constructor(
    private readonly source: ToolchainSource,
    private readonly cache: string,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** One for each release line. Those that we fetched are left out, so that fetching changes no later choice. */
  installed(): Promise<Toolchain[]> {
    this.found ??= Promise.all([...new Set(this.source.candidates())].map(this.source.probe)).then((probed) => {
      const working = probed.filter((toolchain) => toolchain !== undefined);
      return working.filter(({ line }, index) => working.findIndex((other) => other.line === line) === index);
    });
    return this.found;
  }

  /** Like `installed`, but throws if the machine has none and cannot fetch one. */
  async required(): Promise<Toolchain[]> {
    const installed = await this.installed();
    const { title } = this.source;
    if (installed.length > 0 || this.canFetch()) return installed;
    const next = `Install ${title}, or micromamba so that it can be fetched, and run the same command again.`;
    throw new Fault("no-toolchain", `This project needs ${title}, and it was not found.`, { next, fatal: true });
  }

  canFetch(): boolean {
    return condaProgram() !== undefined;
  }

  async get(line: string): Promise<Toolchain> {
    const installed = (await this.installed()).find((toolchain) => toolchain.line === line);
    return installed ?? memo(this.fetched, line, () => this.fetch(line));
  }

  private async fetch(line: string): Promise<Toolchain> {
    const { title, condaPackage, download } = this.source;
    const toolchains = join(this.cache, "toolchains");
    // What runs here is the user's own program on a release of our choice, and nothing of a repository.
    const installer = new Installer({
      sandbox: processSandbox,
      folder: toolchains,
      downloads: join(this.cache, "downloads", "toolchains"),
      registries: [condaRegistries],
      signal: this.signal,
    });
    const missing = () =>
      new Fault("no-toolchain", `${title} ${line} is not installed, and could not be fetched.`, {
        log: installer.log,
        next: `Install ${title} ${line}, or micromamba so that it can be fetched.`,
      });
    if (!RELEASE_LINE.test(line)) throw missing();
    const folder = await fillOnce(join(toolchains, `${condaPackage}-${line}`), async (cwd) => {
      if (await download?.(line, cwd, installer)) return;
      const conda = condaProgram();
      const args = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
      const argv = [conda ?? "", ...args, "--prefix", join(cwd, "conda"), `${condaPackage}=${line}.*`];
      if (conda && (await installer.attempt(argv, { cwd, credentials: "registries" })) !== undefined) return;
      if (installer.hadOutage) this.fetched.delete(line);
      throw missing();
    });
    // uv leaves plain files here, also when its download fails.
    const programs = entriesOf(folder).map((prefix) => join(prefix, this.source.program));
    for (const program of programs.filter((path) => existsSync(path))) {
      const toolchain = await this.source.probe(program);
      if (toolchain?.line === line) return toolchain;
    }
    throw missing();
  }
}

/** Mounts only the parts that programs need, since a prefix can be as wide as `~/.local`, or the home folder itself. */
export function toolchainMounts({ program, prefix }: Toolchain): string[] {
  return [dirname(program), ...["bin", "lib", "lib64", "include", "ssl"].map((part) => join(prefix, part))];
}

function condaProgram(): string | undefined {
  return findProgram("micromamba") ?? findProgram("mamba") ?? findProgram("conda");
}

/** The newest release line that had been out for a while at `date`. `releases` is oldest first. */
export function lineCurrentAt(releases: Record<string, string>, date: string, settleDays: number): string {
  const cutoff = Date.parse(date) - settleDays * DAY_MS;
  const lines = Object.entries(releases);
  return (lines.findLast(([, released]) => Date.parse(released) <= cutoff) ?? lines[0])?.[0] ?? "";
}

/** What a program prints, or nothing if it fails. It runs outside any project, whose files could choose another version. */
export async function outputOf(
  [program = "", ...args]: string[],
  variables: Record<string, string> = {},
): Promise<string> {
  const options = { cwd: "/", env: { ...process.env, ...variables }, timeout: 60_000 };
  return (await promisify(execFile)(program, args, options).catch(() => ({ stdout: "" }))).stdout.trim();
}

export function lineOf(version: string): string {
  return version.split(".", 2).join(".");
}

/** Compares the first three numbers. A missing number counts as 0. */
export function compareVersions(a: string, b: string): number {
  const numberAt = (version: string, index: number) => Number.parseInt(version.split(".")[index] ?? "", 10) || 0;
  for (const index of [0, 1, 2]) {
    const difference = numberAt(a, index) - numberAt(b, index);
    if (difference !== 0) return difference;
  }
  return 0;
}
