import type { Command } from "commander";
import type { Diagnosis } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { oneLine, paragraphs } from "../print/text.ts";
import { withLibrary } from "../with-library.ts";

const TITLES: Record<keyof Diagnosis, string> = {
  agents: "Agent programs",
  keys: "Keys",
  sandboxes: "Sandboxes",
  toolchains: "Toolchains",
};

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .description("say which agents, keys, sandboxes and toolchains are here, and how to get the rest")
    .addHelpText("after", "\nExample:\n  repotrial doctor")
    .action((_options, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const diagnosis = await library.doctor();
        const sections = Object.entries(diagnosis).map(([part, findings]) => {
          const rows = findings.map(({ name, found, detail, next }) => [
            found ? "yes" : "no",
            name,
            [oneLine(detail, 200).replace(/\.$/, ""), next].filter(Boolean).join(". "),
          ]);
          return `${TITLES[part as keyof Diagnosis]}\n${columnsText(rows)}`;
        });
        output.result(
          diagnosis,
          paragraphs(...sections, "No model was called, so a key that is set may still be wrong."),
        );
      }),
    );
}
