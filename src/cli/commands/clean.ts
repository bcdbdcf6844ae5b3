import type { Command } from "commander";
import { sum } from "../../domain/metric.ts";
import type { Cleaned } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { paragraphs } from "../print/text.ts";
import { withLibrary } from "../with-library.ts";

const megabytes = (bytes: number) => `${Math.round(bytes / 1e6).toLocaleString("en-US")} MB`;

function keptPartsText({ parts, isBusy }: Cleaned): string {
  const left = parts.filter(({ inUse }) => inUse > 0);
  const size = megabytes(sum(left.map(({ inUse }) => inUse)));
  if (left.length === 0) return "";
  if (!isBusy) return ` ${size} of environments stay, since they were in use in the last minute.`;
  const names = left.map(({ name }) => name).join(", ");
  return ` These parts (${size}) stay, since the cache is in use by a running command or worker: ${names}. Run clean again when it has ended.`;
}

export function addClean(program: Command): void {
  program
    .command("clean")
    .description("show what the cache takes on disk, and free it; results stay")
    .argument("[parts...]", "the parts to free (default: environments, workspaces, downloads, index and volume)")
    .option("--all", "delete the whole cache, including clones and cached model replies")
    .option("--dry-run", "only show the sizes")
    .addHelpText("after", "\nExamples:\n  repotrial clean --dry-run\n  repotrial clean toolchains")
    .action((names: string[], flags: { all?: boolean; dryRun?: boolean }, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const cleaned = await library.clean({ ...flags, parts: names });
        const { cache, parts, store } = cleaned;
        const rows = parts.map(({ name, bytes, freed, holds }) => [name, megabytes(bytes), megabytes(freed), holds]);
        const freed = megabytes(sum(parts.map((part) => part.freed)));
        output.result(
          cleaned,
          paragraphs(
            `${cache}\n${columnsText([["", "takes", flags.dryRun ? "to free" : "freed"], ...rows])}`,
            `${flags.dryRun ? "It would free" : "Freed"} ${freed}.${keptPartsText(cleaned)} The results in ${store.folder} take ${megabytes(store.bytes)}.`,
          ),
        );
      }),
    );
}
