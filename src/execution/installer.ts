import { Fault } from "../core/errors.ts";
import { redact } from "../core/redact.ts";
import { shellWord } from "../core/words.ts";
import { KEY_VARIABLES } from "../models/providers.ts";
import { describeExit, supervise } from "./sandboxes/supervise.ts";

const LIMITS = { seconds: 1800, memoryMb: 16_384, outputMb: 256 };

const CUT_OFF =
  /\bE(NOTFOUND|AI_AGAIN|CONNRESET|CONNREFUSED|TIMEDOUT|401|429|50[0234])\b|FETCH_(401|429|50\d)|dns error|error sending request|Connection refused|401 Unauthorized|status server error|dial tcp|i\/o timeout|Unknown ?host|Connect(ion)? timed out|status code:? (401|429|50\d)|Could(n't| not) resolve host/;

export interface InstallOptions {
  cwd: string;
  env?: Record<string, string>;
}

/**
 * Runs package managers as the user would: with the network, and with their registries, proxies and certificates.
 * Its log is the only record of what they printed, and holds no credential.
 */
export class Installer {
  private text = "";
  /** The last command could not reach a registry, or was refused. Asking for less would not help, and must not stick. */
  wasCutOff = false;

  constructor(
    readonly secrets: string[],
    private readonly signal: AbortSignal | undefined,
  ) {}

  get log(): string {
    return redact(this.text, this.secrets);
  }

  /** The command's standard output, or undefined if it failed. `quiet` keeps it out of the log. */
  async attempt(argv: string[], options: InstallOptions & { quiet?: boolean }): Promise<string | undefined> {
    const stdout: Buffer[] = [];
    const exit = await supervise(
      {
        argv,
        env: { ...userEnvironment(), CI: "true", NO_COLOR: "1", ...options.env },
        limits: LIMITS,
        signal: this.signal,
        onOutput: (stream, chunk) => stream === "stdout" && stdout.push(chunk),
      },
      options.cwd,
    );
    this.wasCutOff = exit.code !== 0 && CUT_OFF.test(exit.output);
    if (!options.quiet) {
      this.text += `$ ${argv.map(shellWord).join(" ")}\n${exit.output}${exit.code === 0 ? "" : `[${describeExit(exit)}]\n`}`;
    }
    return exit.code === 0 ? Buffer.concat(stdout).toString() : undefined;
  }

  async run(argv: string[], options: InstallOptions): Promise<string> {
    const stdout = await this.attempt(argv, options);
    if (stdout === undefined) throw this.failure();
    return stdout;
  }

  /** A failed install, told by the first error of the last command unless a cause is given. */
  failure(cause?: string): Fault {
    const { log } = this;
    const lines = log
      .slice(log.lastIndexOf("\n$ ") + 1)
      .split("\n")
      .slice(1, -1);
    const errors = lines.filter(
      (line) => /\berr(or)?\b|ERR_|×|cause:|^> \w+ not /i.test(line) && !/^\[(INFO|WARN)/.test(line),
    );
    const told = (errors.length > 0 ? errors.slice(0, 2) : lines.slice(-2)).join(" ").replace(/\s+/g, " ").trim();
    return new Fault("install-failed", `The install failed: ${cause ?? told.slice(0, 300)}`, { log });
  }
}

/** Whether an install failed because its last command could not reach a registry, or was refused. */
export function wasCutOff({ code, log }: Fault): boolean {
  return code === "install-failed" && CUT_OFF.test(log.slice(log.lastIndexOf("\n$ ") + 1));
}

/** Variables that tie a package manager to the project, the shell or the npm script that started us. */
const BINDINGS =
  /^(npm_(package_|lifecycle_|command|execpath|node_execpath)|npm_config_(local_prefix|prefix|global_prefix|user_agent|omit|production|loglevel|yes|call)$|NODE_(ENV|OPTIONS|PATH)$|INIT_CWD|VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME)|UV_(PYTHON|SYSTEM_PYTHON|PROJECT.*)$|PIP_(REQUIRE_VIRTUALENV|USER|TARGET|PREFIX)$|GIT_(DIR|WORK_TREE|INDEX_FILE)$|FORCE_COLOR|GO(FLAGS|OS|ARCH|111MODULE)$|CARGO_(TARGET_DIR|BUILD_TARGET)$|RUSTUP_TOOLCHAIN)/;

/** No install needs a model's key or the queue's password, and the install scripts of old dependencies are nobody's to trust with one. */
const WITHHELD = [...KEY_VARIABLES, "CLAUDE_CODE_OAUTH_TOKEN", "CURSOR_API_KEY", "REPOTRIAL_QUEUE"];

function userEnvironment(): Record<string, string> {
  const kept = Object.entries(process.env).filter(
    ([name, value]) => value !== undefined && !BINDINGS.test(name) && !WITHHELD.includes(name),
  );
  return Object.fromEntries(kept) as Record<string, string>;
}
