import { existsSync, lstatSync, readlinkSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import type { Ending } from "../core/attempt.ts";
import { UserError } from "../core/errors.ts";
import { hashBytes, hashData } from "../core/hash.ts";
import { isSecretName, redact } from "../core/redact.ts";
import { errorLine, lastLine, shellWord } from "../core/words.ts";
import { entriesOf } from "../execution/find-program.ts";
import type { Exit } from "../execution/sandboxes/sandbox.ts";
import { describeExit } from "../execution/sandboxes/supervise.ts";
import type { Scaffold } from "./agent.ts";
import { programsOf } from "./command-programs.ts";

const Options = z.object({
  line: z.string(),
  mounts: z.array(z.string()),
  env: z.array(z.string()),
  content: z.string(),
});

const LIMIT_ENDINGS = {
  time: "time-limit",
  stall: "time-limit",
  memory: "memory-limit",
  output: "output-limit",
} as const;

/** `cmd:SHELL LINE`: runs in the workspace, with the brief on standard input. */
export const commandScaffold: Scaffold = {
  name: "cmd",

  async specify(line, { mounts, env }) {
    if (line.trim() === "")
      throw new UserError("unknown-agent", "The agent `cmd:` has no command.", "Write cmd:SHELL LINE.");
    if (env.some((name) => !/^\w+$/.test(name))) {
      throw new UserError(
        "bad-variable",
        "--env takes only the name of a variable.",
        "Export the value, and pass its name.",
      );
    }
    const unset = env.find((name) => process.env[name] === undefined);
    if (unset)
      throw new UserError("unset-variable", `The agent's variable ${unset} is not set.`, "Export it, and run again.");
    // An edited script is another agent, and must not be given the attempts of the old one.
    const own = programsOf(line).files.filter((file) => !/^\/(usr\/)?s?bin\//.test(file));
    // So is one whose variables say something else, though not one with a new key.
    const values = env.filter((name) => !isSecretName(name)).map((name) => process.env[name]);
    const content = hashData([values, await Promise.all([...own, ...mounts].map(fingerprint))]);
    return { line, mounts, env, content };
  },

  create(options) {
    const { line, mounts, env } = Options.parse(options);
    return {
      async run(brief, { workspace, limits, emit }) {
        const programs = programsOf(line);
        const stray = programs.relative.find(
          (path) => existsSync(path) && !existsSync(join(workspace.box.host("repo"), path)),
        );
        if (stray) {
          const message = `The agent runs in a workspace, where ${stray} does not exist.`;
          throw new UserError("relative-agent", message, `Name it by its full path: ${shellWord(resolve(stray))}`);
        }

        const variables = Object.fromEntries(env.map((name) => [name, process.env[name] ?? ""]));
        const shown = [...programs.mounts, ...mounts];
        const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
        const exit = await workspace.exec({
          // The line's own `~` and `$HOME` are the user's, as they were when it was typed. Its programs get an empty home.
          argv: ["/bin/sh", "-c", withUsersHome(line, programs.files)],
          stdin: brief.prompt,
          seconds: limits.seconds,
          variables,
          path: programs.path,
          mounts: shown,
          onOutput: (stream, chunk) => chunks[stream].push(chunk),
        });
        const [stdout, stderr] = [Buffer.concat(chunks.stdout).toString(), Buffer.concat(chunks.stderr).toString()];
        const secrets = Object.entries(variables).flatMap(([name, value]) => (isSecretName(name) ? [value] : []));
        if (stdout) emit({ type: "stdout", text: redact(stdout, secrets) });
        if (stderr) emit({ type: "stderr", text: redact(stderr, secrets) });
        const warnings = workspace
          .exposedCopies(shown)
          .map((path) => `The agent could read a later release of the project at ${path}.`);
        return { ending: endingOf(exit, redact(stderr, secrets)), reply: stdout, secrets, warnings };
      },
    };
  },
};

/** The shell's own words for a program that it could not find or start. In a pipeline, its status does not tell. */
const NOT_STARTED = /^(?:\/bin\/)?sh: .*: (?:(?:command )?not found|Permission denied)$/m;

function endingOf(exit: Exit, errors: string): Ending {
  if (exit.stopped) return { how: LIMIT_ENDINGS[exit.stopped], detail: `The agent ${describeExit(exit)}.` };
  const unstarted = NOT_STARTED.exec(errors)?.[0];
  if (exit.code === 126 || exit.code === 127 || unstarted?.endsWith("not found")) {
    const cause = (unstarted ?? lastLine(errors)).slice(0, 300);
    return {
      how: "not-found",
      detail: `A program could not be started: ${cause}. Check its path, and that it is executable.`,
    };
  }
  if (exit.code === 0) return { how: "finished" };
  return { how: "failed", detail: `The agent ${describeExit(exit)}${errors.trim() ? `: ${errorLine(errors)}` : "."}` };
}

/** Spells out `~/` and `$HOME/` where they lead to one of the line's programs. */
function withUsersHome(line: string, programs: string[]): string {
  return programs
    .filter((file) => file.startsWith(`${homedir()}/`))
    .map((file) => file.slice(homedir().length))
    .reduce(
      (text, rest) =>
        ["~", "$HOME", `\${HOME}`].reduce((one, home) => one.replaceAll(home + rest, () => homedir() + rest), text),
      line,
    );
}

const LARGEST_READ = 2 ** 20;

/** Stands for the content of a file or a folder. Large files and installed packages are told by their size and time. */
async function fingerprint(path: string): Promise<unknown> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() && stats.size <= LARGEST_READ) return hashBytes(await readFile(path));
  if (!stats?.isDirectory() || /^(node_modules|site-packages)$/.test(basename(path)))
    return [stats?.size, stats?.mtimeMs];
  const parts = [];
  for (const entry of entriesOf(path).filter((one) => !/^(\.git|\.repotrial|__pycache__)$/.test(basename(one)))) {
    parts.push(basename(entry), lstatSync(entry).isSymbolicLink() ? readlinkSync(entry) : await fingerprint(entry));
  }
  return hashData(parts);
}
