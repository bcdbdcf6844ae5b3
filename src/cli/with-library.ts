import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { printable } from "../common/printable.ts";
import type { Repotrial } from "../index.ts";
import type { FallbackInput } from "../settings/settings.ts";
import { Interrupted } from "./print/failure.ts";
import { ProgressDisplay } from "./print/progress.ts";
import { printJson } from "./print/text.ts";
import type { SettingFlags, SharedOptions } from "./shared-options.ts";

export interface CliOutput {
  /** Prints the document under `--json`, and otherwise the text. */
  result(document: unknown, text: string): void;
  /** Prints the text unless `--json` was given. */
  text(text: string): void;
  /** Adds to the settings file in use, or else to a new one, and tells which. */
  saveFallbacks(fallbacks: FallbackInput[]): Promise<string>;
}

/** Loaded late, so that `--help` is quick. */
const loadLibrary = () => import("../index.ts");

/** Gives a command the library, with the user's settings, progress on standard error, and a clean stop on Ctrl-C. */
export async function withLibrary(
  command: Command,
  /** Its settings file counts if the current folder has none. */
  repository: string | undefined,
  action: (library: Repotrial, output: CliOutput, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const flags = command.optsWithGlobals<SharedOptions & SettingFlags>();
  const { store, json, timeout, maxSteps, maxCost, forge, forgeUrl, prompt, settings: named } = flags;
  const { questions, templates, tickets, mix, seed, votes } = flags;
  const { Repotrial, readSettings, saveFallbacks } = await loadLibrary();
  const usual = [".", repository ?? "."].flatMap((folder) =>
    ["repotrial.yaml", "repotrial.yml"].map((name) => join(folder, name)),
  );
  const file = named ?? usual.find((path) => existsSync(path));
  const fromFile = file === undefined ? undefined : await readSettings(file);
  const given = (some: object) => Object.fromEntries(Object.entries(some).filter(([, value]) => value !== undefined));
  const settings = {
    ...fromFile,
    ...given({ paths: flags.path }),
    limits: { ...fromFile?.limits, ...given({ seconds: timeout, steps: maxSteps, dollars: maxCost }) },
    fix: { ...fromFile?.fix, ...given({ contextTokens: flags.contextTokens }) },
    official: { ...fromFile?.official, ...(command.name() === "grade" && given({ timeoutSeconds: timeout })) },
    forge: { ...fromFile?.forge, ...given({ type: forge, url: forgeUrl }) },
    qa: { ...fromFile?.qa, ...given({ questions, templates, tickets, mix, seed, votes }) },
    prompts: { ...fromFile?.prompts, ...prompt },
  };

  const isForgeForeign = !named && !forgeUrl && (!forge || fromFile?.forge.url !== undefined);

  const stopper = new AbortController();
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  // Each listens once, so a second Ctrl-C ends the process at once.
  const stop = (signal: NodeJS.Signals) => stopper.abort(new Interrupted(signal));
  for (const signal of signals) process.once(signal, stop);
  using display = new ProgressDisplay(process.stderr);
  using library = new Repotrial({
    store,
    queue: flags.queue,
    settings,
    isForgeForeign,
    signal: stopper.signal,
    progress: (event) => display.show(event),
  });
  const text = (content: string) => void (json || process.stdout.write(`${printable(content)}\n`));
  const result = (document: unknown, content: string) => (json ? printJson(document) : text(content));
  const target = file ?? "repotrial.yaml";
  try {
    await action(
      library,
      { result, text, saveFallbacks: (list) => saveFallbacks(target, list).then(() => target) },
      stopper.signal,
    );
  } catch (error) {
    throw stopper.signal.aborted ? stopper.signal.reason : error;
  } finally {
    for (const signal of signals) process.off(signal, stop);
  }
}
