import { once } from "node:events";
import type { Command } from "commander";
import { port } from "../option-values.ts";
import {
  addRunChoiceOptions,
  addVerdictOptions,
  type RunChoiceFlags,
  runChoice,
  type VerdictFlags,
  verdictChoice,
} from "../report-options.ts";
import { addSubsetOptions, type SubsetFlags, subsetChoice } from "../subset-options.ts";
import { withLibrary } from "../with-library.ts";

// The compiler leaves the ending of an import as it is inside a function that has `await using`.
const loadServer = () => import("../../server/serve.ts");

type Flags = SubsetFlags & VerdictFlags & RunChoiceFlags & { port?: number };

export function addView(program: Command): void {
  addSubsetOptions(addVerdictOptions(addRunChoiceOptions(program.command("view"))))
    .description("serve the report as a page that follows a run live, and on which people curate")
    .argument("[benchmark...]", "(default: all)")
    .option("--port <n>", "on 127.0.0.1 (default: 4747, or else any that is free)", port)
    .addHelpText("after", "\nExample:\n  repotrial view fix")
    .action((benchmarks: string[], flags: Flags, command: Command) =>
      withLibrary(command, undefined, async (library, output, signal) => {
        const viewer = library.viewer(benchmarks, {
          ...subsetChoice(flags),
          ...verdictChoice(flags),
          ...runChoice(flags),
        });
        await viewer.page();
        const { serve } = await loadServer();
        await using served = await serve(viewer, flags.port);
        output.result({ url: served.url }, `The report is at ${served.url}\nCtrl-C stops the server.`);
        if (!signal.aborted) await once(signal, "abort");
      }),
    );
}
