import { Fault } from "../../core/errors.ts";
import type { Settings } from "../../core/settings.ts";
import { findProgram } from "../find-program.ts";
import { type BubblewrapOptions, probeBubblewrap } from "./bubblewrap.ts";
import { processSandbox } from "./process-sandbox.ts";
import type { Sandbox } from "./sandbox.ts";

export interface SandboxChoice {
  sandbox: Sandbox;
  /** Why it is only a plain process, if it is. */
  why?: string;
}

export async function chooseSandbox(
  setting: Settings["sandbox"],
  options: Pick<BubblewrapOptions, "folder" | "hidden">,
): Promise<SandboxChoice> {
  if (setting === "process") return { sandbox: processSandbox, why: "The settings ask for plain processes." };
  const program = process.platform === "linux" ? findProgram("bwrap") : undefined;
  const absent = process.platform === "linux" ? "bubblewrap is not installed." : "bubblewrap runs only on Linux.";
  const found = program ? await probeBubblewrap({ ...options, program }) : absent;
  if (typeof found !== "string") return { sandbox: found };
  if (setting === "auto") return { sandbox: processSandbox, why: found };
  const next = "Install bubblewrap and allow user namespaces, or set `sandbox: auto`.";
  throw new Fault("no-sandbox", found, { next, fatal: true });
}
