import { z } from "zod";
import { folderOf, fromFolder } from "../../common/folders.ts";
import { literalGlob } from "../../common/globs.ts";
import { splitFile } from "../../repository/history/inline-tests.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import { readManifest, targetsOf } from "../ecosystems/rust/manifest.ts";
import { cfgConditionsOf } from "../ecosystems/rust/modules.ts";
import { tableAt, valueAt } from "../project-files/config-files.ts";
import type { Runner } from "./runner.ts";
import { failedToBuild, jsonLines, type TestEvent } from "./test-event.ts";

const ReportLine = z.object({
  type: z.string().optional(),
  event: z.string().optional(),
  name: z.string().optional(),
  stdout: z.string().optional(),
  /** Cargo itself reports this, at the end of compiling. */
  success: z.boolean().optional(),
});
const STATUSES: Record<string, "passed" | "failed" | "skipped"> = {
  ok: "passed",
  failed: "failed",
  ignored: "skipped",
};

/**
 * A test program reports in JSON only if unstable options are allowed. They are allowed for it, and not for the
 * compiler.
 */
const ALLOW_JSON = ["--config", 'target."cfg(all())".runner=["env","RUSTC_BOOTSTRAP=1"]'];

export const cargoTest: Runner = {
  name: "cargo-test",
  ecosystem: "rust",
  sections: [],
  batchOf: (file) => file,
  idsOf(program, file) {
    const module = fromFolder(folderOf(program), file).replace(/(\/mod)?\.rs$/, "");
    return idOf(program, `${module.replaceAll("/", "::")}::`);
  },
  testsBegin: /"type": "suite"/,

  async detect(tree, testFiles) {
    const manifest = await readManifest(tree);
    const targets = await targetsOf(tree);
    const files = testFiles.filter((file) => file.endsWith(".rs") && tree.has(file)).slice(0, 50);
    const tests = (await tree.texts(files)).map((text, index) =>
      isConventionalTest(files[index] as string) ? text : splitFile(files[index] as string, text).tests,
    );
    const gates = await cfgConditionsOf(tree, files, [...targets.keys()]);
    const featureGates = [...tests, ...gates].flatMap((text) => [
      ...text.replace(/not\s*\([^()]*\)/g, "").matchAll(/\bfeature\s*=\s*"([\w+-]+)"/g),
    ]);
    const isKnown = (name: string) =>
      name in tableAt(manifest, "features") || valueAt(manifest, "dependencies", name, "optional");
    const features = [...new Set(featureGates.map(([, name = ""]) => name))]
      .filter((name) => isKnown(name) && !/nightly/.test(name))
      .sort();
    const invocation = {
      runner: "cargo-test",
      program: ["cargo", "test"],
      args: features.length > 0 ? [`--features=${features}`] : [],
      variables: {},
      include: [...targets.keys()].map(literalGlob),
      exclude: [],
      hooks: ["**/.cargo"],
      targets: Object.fromEntries(
        [...targets].map(([file, target]) => [
          file,
          [...target.features.map((name) => `--features=${name}`), ...target.flags],
        ]),
      ),
    };
    return { invocation, evidence: 1, plainArgs: features.length > 0 ? [] : undefined };
  },

  async command({ invocation, files: [file = ""], skip }) {
    const flags = invocation.targets?.[file] ?? [];
    const skipped = skip.flatMap((id) =>
      id.startsWith(idOf(file, "")) ? ["--skip", id.slice(idOf(file, "").length)] : [],
    );
    // Tests run one at a time, so that a crash or a hang can be traced to one of them.
    const harnessArgs = ["-Zunstable-options", "--format=json", "--test-threads=1", "--exact", ...skipped];
    const cargoArgs = [...ALLOW_JSON, "--message-format=json-render-diagnostics"];
    const hasStandardHarness = flags.at(-1) === "--";
    if (!hasStandardHarness && skipped.length > 0) return undefined;
    const argv = [...invocation.program, ...cargoArgs, ...invocation.args, ...flags];
    return { argv: hasStandardHarness ? [...argv, ...harnessArgs] : argv };
  },

  async read({ invocation, files }, exit, stdout) {
    const [file = ""] = files;
    // A test's child process may print in front of a line.
    const lines = jsonLines(stdout.replace(/^.+?(?=\{ "type": ")/gm, ""), ReportLine);
    if (!lines.some(({ success }) => success)) {
      const error = /^error(\[\w+\])?: .*(\n\s*--> .*)?/m.exec(exit.output)?.[0];
      return exit.stopped ? [] : failedToBuild(files, error?.replace(/\s+/g, " ") ?? exit.output);
    }
    // A program with a harness of its own is one test.
    if (invocation.targets?.[file]?.at(-1) !== "--") {
      const test = { file, id: idOf(file, "main") };
      if (exit.stopped) return [{ event: "start", ...test }];
      return [{ event: "result", ...test, status: exit.code === 0 ? "passed" : "failed" }, { event: "end" }];
    }
    return lines.flatMap(({ type, event = "", name = "", stdout: printed = "" }): TestEvent[] => {
      const test = { file, id: idOf(file, name) };
      const status = STATUSES[event];
      if (type === "suite") return status ? [{ event: "end" }] : [];
      if (type !== "test") return [];
      if (!status) return event === "started" ? [{ event: "start", ...test }] : [];
      const reason = /panicked at .*\n?([\s\S]*)/.exec(printed)?.[1] || printed;
      const message = reason.replace(/\s+/g, " ").trim().slice(0, 500);
      return [{ event: "result", ...test, status, message }];
    });
  },
};

const idOf = (file: string, name: string) => `${file} > ${name}`;
