import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { printable } from "../common/printable.ts";
import type { Repotrial } from "../index.ts";
import type { FallbackInput, SettingsInput } from "../settings/settings.ts";
import { declaredSettings } from "./declared-flags.ts";
import { Interrupted } from "./print/failure.ts";
import { ProgressDisplay } from "./print/progress.ts";
import { printJson } from "./print/text.ts";
import type { SettingFlags, SharedOptions } from "./shared-options.ts";

export interface CliOutput {
  /** Prints the document under `--json`, and otherwise the text. */
  result(document: unknown, text: string): void;
  /** Prints the text unless `--json` was given. */
  text(text: string): void;
  /** Adds to the settings file in use, or else to a new one, and returns its path. */
  saveFallbacks(fallbacks: FallbackInput[]): Promise<string>;
}

const SETTINGS_FILE = "repotrial.yaml";
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The library is loaded late, so that `--help` is quick. */
const loadLibrary = () => import("../index.ts");

/** Gives a command the library, with the user's settings, progress on standard error, and a clean stop on Ctrl-C. */
export async function withLibrary(
  command: Command,
  /** Its settings file counts if the current folder has none. */
  repository: string | undefined,
  action: (library: Repotrial, output: CliOutput, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const flags = command.optsWithGlobals<SharedOptions & SettingFlags>();
  const { Repotrial, readSettings, saveFallbacks } = await loadLibrary();
  const file = flags.settings ?? findSettingsFile(repository);
  const fromFile = file === undefined ? undefined : await readSettings(file);
  // A settings file that was only found may have come with a repository, so its forge is not the user's choice.
  const isForgeChosen = flags.settings || flags.forgeUrl || (flags.forge && fromFile?.forge.url === undefined);

  const stopper = new AbortController();
  // Each listens once, so a second Ctrl-C ends the process at once.
  const stop = (signal: NodeJS.Signals) => stopper.abort(new Interrupted(signal));
  for (const signal of STOP_SIGNALS) process.once(signal, stop);
  using display = new ProgressDisplay(process.stderr);
  using library = new Repotrial({
    store: flags.store,
    queue: flags.queue,
    settings: withFlags(fromFile, flags, command),
    isForgeForeign: !isForgeChosen,
    signal: stopper.signal,
    progress: (event) => display.show(event),
  });
  const output: CliOutput = {
    text(text) {
      if (!flags.json) process.stdout.write(`${printable(text)}\n`);
    },
    result(document, text) {
      if (flags.json) printJson(document);
      else output.text(text);
    },
    async saveFallbacks(fallbacks) {
      const target = file ?? SETTINGS_FILE;
      await saveFallbacks(target, fallbacks);
      return target;
    },
  };
  try {
    await action(library, output, stopper.signal);
  } catch (error) {
    throw stopper.signal.aborted ? stopper.signal.reason : error;
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
}

export function findSettingsFile(repository = "."): string | undefined {
  const paths = [".", repository].flatMap((folder) => [join(folder, SETTINGS_FILE), join(folder, "repotrial.yml")]);
  return paths.find((path) => existsSync(path));
}

/** The settings of the file, overridden by the flags that were given. The library checks the result. */
function withFlags(fromFile: SettingsInput | undefined, flags: SettingFlags, command: Command): SettingsInput {
  const settings: Record<string, unknown> = { ...fromFile };
  const override = (section: string, values: object) => {
    const given = Object.entries(values).filter(([, value]) => value !== undefined);
    settings[section] = { ...(settings[section] as object | undefined), ...Object.fromEntries(given) };
  };
  if (flags.path) settings.paths = flags.path;
  override("limits", { seconds: flags.timeout, steps: flags.maxSteps, dollars: flags.maxCost });
  override("forge", { type: flags.forge, url: flags.forgeUrl });
  override("prompts", flags.prompt ?? {});
  for (const [section, values] of Object.entries(declaredSettings(command))) override(section, values);
  return settings;
}
