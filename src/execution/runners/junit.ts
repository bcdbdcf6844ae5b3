import { readdir } from "node:fs/promises";
import { basename, join, posix, relative } from "node:path";
import { globMatcher, literalGlob } from "../../common/globs.ts";
import { shellWord } from "../../common/shell-word.ts";
import { UserError } from "../../domain/errors.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { parseJunit } from "./junit-xml.ts";
import { NODE_HOOKS } from "./node-detection.ts";
import { readReport } from "./read-report.ts";
import type { Detection, Runner } from "./runner.ts";

const REPORT_GLOB = "REPOTRIAL_REPORT_GLOB";

/** Any command that writes JUnit XML. */
export const junit: Runner = {
  name: "junit",
  ecosystem: undefined,
  sections: [],

  async detect(tree, _testFiles, { command, report, runner }) {
    const hasNoReport = command ? !report && !command.includes("{report}") : runner === "junit";
    if (hasNoReport) {
      const next =
        "Set tests.command, and put {report} in it or name the files that it writes in tests.report. If it writes none, set tests.runner to script.";
      throw new UserError("bad-settings", "The settings do not say where the test command writes JUnit XML.", next);
    }
    const invocation: Detection["invocation"] = {
      runner: "junit",
      program: [command ?? ""],
      args: [],
      variables: report ? { [REPORT_GLOB]: report } : {},
      include: ["**"],
      exclude: ["**/{fixtures,testdata,__snapshots__}/**", "**/*.{json,txt,md,xml,yml,yaml,csv,snap}"],
      hooks: [...NODE_HOOKS, ...(report ? [report] : []), ...(await scriptsOf(command ?? "", tree)).map(literalGlob)],
    };
    return { invocation, evidence: command ? 100 : 0 };
  },

  async command({ invocation, files, report }) {
    const line = [invocation.program[0], ...invocation.args.map(shellWord)].join(" ");
    // File names go as arguments, so that the shell never reads them as code.
    const script = line
      .replace(/(["']?)\{files\}\1/g, () => '"$@"')
      .replace(/(["']?)\{report\}\1/g, () => '"$REPOTRIAL_REPORT"');
    const operands = files.map((file) => (file.startsWith("-") ? `./${file}` : file));
    return { argv: ["/bin/sh", "-c", script, "sh", ...operands], variables: { REPOTRIAL_REPORT: `${report}.xml` } };
  },

  async read({ box, invocation, report }) {
    const glob = invocation.variables[REPORT_GLOB];
    const paths = glob
      ? await filesMatching(box.host("repo"), globMatcher([glob]))
      : [join(box.host("out"), `${basename(report)}.xml`)];
    const reports = await Promise.all(
      paths.map(async (path) => parseJunit(await readReport(path), box.inside("repo"))),
    );
    const readable = reports.filter((events) => events !== undefined);
    return readable.length > 0 ? [...readable.flat(), { event: "end" }] : [];
  },
};

const TASK_FILES: Record<string, string[]> = {
  make: ["Makefile", "makefile", "GNUmakefile"],
  just: ["justfile"],
  tox: ["tox.ini"],
  nox: ["noxfile.py"],
};
const RUNS_TESTS = /(^|[/_.-])(run|runner|runtests|tests?|check|ci|junit|harness)[/_.-]/i;

/**
 * The scripts that a command starts, which are part of the runner. Beyond those that it names, only scripts named for
 * running tests are followed: a script also names the code under test.
 */
async function scriptsOf(command: string, tree: Tree): Promise<string[]> {
  const filesIn = (text: string) =>
    (text.match(/[\w./-]+/g) ?? [])
      .flatMap((word) => (Object.hasOwn(TASK_FILES, word) ? (TASK_FILES[word] ?? []) : [posix.normalize(word)]))
      .filter((path) => tree.has(path));
  const scripts = new Set(filesIn(command));
  for (const script of scripts) {
    for (const path of filesIn(await tree.text(script))) {
      const isScript = /^[^.]*$|\.(sh|bash|mk|py|[cm]?js|rb|pl)$/.test(path);
      const isSource = /^(src|lib)\//.test(path);
      if (RUNS_TESTS.test(`${path}.`) && isScript && !isSource) scripts.add(path);
    }
  }
  return [...scripts];
}

/** Links are not followed: they could lead out of the workspace. */
async function filesMatching(root: string, matches: (path: string) => boolean, folder = root): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const found = entries.map(async (entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === ".git" ? [] : filesMatching(root, matches, path);
    return matches(relative(root, path)) ? [path] : [];
  });
  return (await Promise.all(found)).flat().sort();
}
