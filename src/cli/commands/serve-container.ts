import type { Command } from "commander";
import { CONTAINER_COMMAND } from "../../execution/containers/layout.ts";

/** What our own container runs. No user does. */
export function addServeContainer(program: Command): void {
  program.command(CONTAINER_COMMAND, { hidden: true }).action(async () => {
    const { Repotrial } = await import("../../index.ts");
    await Repotrial.serveContainer();
    // A job that has not ended in time must not keep the container alive.
    process.exit(0);
  });
}
