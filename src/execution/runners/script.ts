import { errorLine } from "../../common/lines.ts";
import { UserError } from "../../domain/errors.ts";
import { junit } from "./junit.ts";
import type { Runner } from "./runner.ts";

/** A project's own script that writes no report. It is started for each file, and that file passes if it exits with 0. */
export const script: Runner = {
  name: "script",
  ecosystem: undefined,
  sections: [],
  batchOf: (file) => file,

  async detect(tree, testFiles, settings) {
    const isChosen = settings.runner === "script";
    if (isChosen && !settings.command?.includes("{files}"))
      throw new UserError(
        "bad-settings",
        "The script runner has no command.",
        "Set tests.command, with {files} in it.",
      );
    const command = isChosen ? `${settings.command} {report}` : undefined;
    const { invocation } = await junit.detect(tree, testFiles, { ...settings, runner: undefined, command });
    return { invocation: { ...invocation, runner: "script", program: [settings.command ?? ""] }, evidence: 0 };
  },

  command: junit.command,

  async read({ files: [file = ""] }, { code, output }) {
    const result =
      code === 0 ? { status: "passed" as const } : { status: "failed" as const, message: errorLine(output) };
    return [{ event: "result", id: file, file, ...result }, { event: "end" }];
  },
};
