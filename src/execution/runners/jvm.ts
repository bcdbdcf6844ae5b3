import { basename, join } from "node:path";
import { fromFolder, inFolder } from "../../common/folders.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { type BuildTool, buildOf, GRADLE_FILES, POM } from "../ecosystems/java/builds.ts";
import { testArguments } from "../ecosystems/java/maven.ts";
import { anyOf } from "../patterns.ts";
import type { Exit } from "../sandboxes/sandbox.ts";
import { provideAssets } from "../workspace/assets.ts";
import { junitCases } from "./junit-xml.ts";
import { readReport } from "./read-report.ts";
import type { Detection, Runner, RunnerCommand } from "./runner.ts";
import { failedToBuild, type TestEvent } from "./test-event.ts";

const TEST_CLASS = "{Test*,*Test,*Tests,*TestCase,*Spec}.{java,kt,groovy,scala}";
/** The method names under which the frameworks report a failure of a whole class. */
const NO_METHOD = /^(|initializationError|executionError|classMethod)$/;
const BUILD_ERROR = anyOf(
  {
    compiler: /^.*\.(java|kt|groovy|scala):\[?\d+.*(\n.*symbol:.*)?/,
    maven: /^\[ERROR\] .{20,}/,
    gradle: /(?<=What went wrong:\n).*\n.*/,
  },
  "m",
);

export const maven: Runner = {
  name: "maven",
  ecosystem: "java",
  sections: [],

  async detect(tree) {
    const { root, folder } = (await buildOf(tree.top, inFolder(tree.folder, POM))) ?? { root: "", folder: "" };
    const program = ["mvn", "--file", inFolder(fromFolder(folder, root), POM)];
    return detection(tree, "maven", {
      program,
      variables: { REPOTRIAL_MODULE: fromFolder(root, folder) },
      hooks: ["**/.mvn", "target"],
    });
  },

  async command(launch) {
    const { program, args, variables } = launch.invocation;
    const classes = [...(await classesOf(launch)).keys()].map((name) => name.replaceAll(".", "/"));
    // A pattern for a class leaves out those nested in it.
    const tests = classes.flatMap((name) => [name, `${name}$*`]).join(",");
    return {
      argv: [
        ...program,
        ...args,
        "-Dsurefire.rerunFailingTestsCount=0",
        ...testArguments([variables.REPOTRIAL_MODULE ?? ""], tests),
      ],
    };
  },

  read: (launch, exit) => readReports(launch, exit, join(launch.box.host("repo"), "target/surefire-reports")),
};

export const gradle: Runner = {
  name: "gradle",
  ecosystem: "java",
  sections: [],

  detect: (tree) =>
    detection(tree, "gradle", {
      program: ["gradle", "test"],
      variables: {},
      hooks: [...GRADLE_FILES, "build/classes", "**/.gradle"],
    }),

  async command(launch) {
    const { box, invocation, report } = launch;
    const script = await provideAssets(box, "gradle/tests.gradle");
    return {
      argv: [
        ...invocation.program,
        "--init-script",
        script,
        "--no-build-cache",
        "-Dorg.gradle.configuration-cache=false",
        ...invocation.args,
      ],
      variables: { REPOTRIAL_CLASSES: [...(await classesOf(launch)).keys()].join(","), REPOTRIAL_REPORT: report },
    };
  },

  read: (launch, exit) => readReports(launch, exit, join(launch.box.host("out"), basename(launch.report))),
};

async function detection(
  tree: Tree,
  tool: BuildTool,
  specifics: Pick<Detection["invocation"], "program" | "variables" | "hooks">,
): Promise<Detection> {
  const build = await buildOf(tree.top, inFolder(tree.folder, "src/test/_"));
  const include = [tool === "gradle" ? `src/test/**/${TEST_CLASS}` : `**/${TEST_CLASS}`];
  const invocation = { runner: tool, args: [], include, exclude: ["**/resources/**", "src/it"], ...specifics };
  return { invocation, evidence: build?.tool === tool ? 1 : 0 };
}

/** The file of each test class. */
async function classesOf({ tree, files }: RunnerCommand): Promise<Map<string, string>> {
  const present = files.filter((file) => tree.has(file));
  const texts = await tree.texts(present);
  return new Map(
    present.map((file, index) => {
      const packageName = /^\s*package\s+([\w.]+)/m.exec(texts[index] as string)?.[1];
      return [`${packageName ? `${packageName}.` : ""}${basename(file).replace(/\.\w+$/, "")}`, file];
    }),
  );
}

async function readReports(launch: RunnerCommand, exit: Exit, folder: string): Promise<TestEvent[]> {
  const classes = await classesOf(launch);
  const events: TestEvent[] = [];
  for (const path of entriesOf(folder).filter((entry) => /\/TEST-[^/]*\.xml$/.test(entry))) {
    const reported = basename(path).slice("TEST-".length, -".xml".length);
    for (const { className, name, status, message } of junitCases(await readReport(path)) ?? []) {
      const [outer = "", ...inner] = className.split("$");
      const file = classes.get(outer) ?? classes.get(reported.split("$")[0] as string);
      if (!file) continue;
      const enclosing = classes.has(outer) ? inner : [className];
      if (!NO_METHOD.test(name) && name !== className)
        events.push({ event: "result", file, id: [file, ...enclosing, name].join(" > "), status, message });
      else if (status === "failed")
        events.push({ event: "error", file, scope: [file, ...enclosing, ""].join(" > "), message });
    }
  }
  if (events.length > 0 || exit.code === 0) return [...events, { event: "end" }];
  const errors = exit.output.replace(/^(\[(WARNING|INFO)\]|.*warning:).*/gm, "");
  return failedToBuild(launch.files, BUILD_ERROR.exec(errors)?.[0].replace(/\s+/g, " ") ?? errors);
}
