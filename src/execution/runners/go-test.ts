import { z } from "zod";
import { folderOf } from "../../common/folders.ts";
import { isUsuallyBuilt, tagsOf } from "../ecosystems/go/constraints.ts";
import type { Runner, RunnerCommand } from "./runner.ts";
import { failedToBuild, jsonLines, type TestEvent } from "./test-event.ts";

const ReportLine = z.object({ Action: z.string(), Test: z.string().optional(), Output: z.string().optional() });
const STATUSES: Record<string, "passed" | "failed" | "skipped"> = { pass: "passed", fail: "failed", skip: "skipped" };
const DECLARATION = /^func\s+((?:Test|Example|Fuzz)[\p{L}\p{N}_]*)\s*\(/gmu;

export const goTest: Runner = {
  name: "go-test",
  ecosystem: "go",
  sections: [],
  batchOf: folderOf,
  testsBegin: /"Action":"run"/,

  async detect(tree, testFiles) {
    const texts = await tree.texts(
      testFiles.filter((file) => file.endsWith("_test.go") && tree.has(file)).slice(0, 50),
    );
    const tags = [...new Set(texts.flatMap(tagsOf))].sort();
    const invocation = {
      runner: "go-test",
      program: ["go", "test"],
      args: tags.length > 0 ? [`-tags=${tags}`] : [],
      variables: {},
      include: ["**/*_test.go"],
      exclude: ["**/{testdata,vendor,_*,.*}/**"],
      // Vendored modules must agree with go.mod to the letter, and hold the libraries that tests assert with.
      hooks: ["**/go.work", ...(tree.has("vendor/modules.txt") ? ["vendor", "go.mod"] : [])],
    };
    return { invocation, evidence: 1, plainArgs: tags.length > 0 ? [] : undefined };
  },

  async command(launch) {
    const { invocation, files, skip } = launch;
    const skipped = new Set(skip);
    const names = [...(await declaredIn(launch))].flatMap(([name, file]) =>
      skipped.has(idOf(file, name)) ? [] : name,
    );
    if (names.length === 0) return undefined;
    // A warning of vet is not a test failure. A test that takes too long is found by its silence.
    const flags = ["-json", "-count=1", "-vet=off", "-timeout=0", `-run=^(${names.join("|")})$`];
    return { argv: [...invocation.program, ...flags, ...invocation.args, `./${folderOf(files[0] ?? "")}`] };
  },

  async read(launch, exit, stdout) {
    const files = await declaredIn(launch);
    const lines = jsonLines(stdout, ReportLine);
    const events: TestEvent[] = [];
    const running = new Set<string>();
    const outputs = new Map<string, string>();
    const testOf = (name: string) => {
      const file = files.get(name.split("/")[0] as string) ?? "";
      return { file, id: idOf(file, name) };
    };
    let lastFailed: string[] = [];
    for (const { Action, Test, Output = "" } of lines) {
      if (Test === undefined || testOf(Test).file === "") continue;
      const status = STATUSES[Action];
      if (Action === "run" || Action === "cont") running.add(Test);
      else if (Action === "pause" || status) running.delete(Test);
      if (!/^\s*(=== |--- )/.test(Output) && (outputs.get(Test) ?? "").length < 500)
        outputs.set(Test, (outputs.get(Test) ?? "") + Output);
      if (status === "failed") lastFailed = [Test];
      const message = status === "failed" ? (outputs.get(Test) ?? "").replace(/\s+/g, " ").trim().slice(0, 500) : "";
      if (status) events.push({ event: "result", ...testOf(Test), status, message });
    }

    const printed = lines.map(({ Output = "" }) => Output).join("");
    if (events.length + running.size === 0) {
      if (exit.stopped) return [];
      // On another system, or without a tag, a package may have no file at all.
      if (exit.code === 0 || /build constraints exclude all/.test(printed + exit.output)) return [{ event: "end" }];
      const all = `${printed}\n${exit.output.replace(/^\{.*/gm, "")}`;
      return failedToBuild(launch.files, /^(\S+\.go:\d+.*|go: (?!down|finding).*|panic: .*)/m.exec(all)?.[0] ?? all);
    }
    // A panic ends the whole package, with the test that raised it as the last to fail.
    const isOver = lines.some(({ Test, Output = "" }) => Test === undefined && /^(PASS|FAIL)\n/.test(Output));
    if (isOver && running.size === 0) return [...events, { event: "end" }];
    const culprits = running.size > 0 ? [...running] : lastFailed;
    return [...events, ...culprits.map((name): TestEvent => ({ event: "start", ...testOf(name) }))];
  },
};

const idOf = (file: string, name: string) => `${file} > ${name}`;

/**
 * The file of each test function in these files. A function that several files define, each for its own system, has one
 * id.
 */
async function declaredIn({ tree, files, invocation }: RunnerCommand): Promise<Map<string, string>> {
  const tags = invocation.args.flatMap((arg) => /^--?tags=(.*)/.exec(arg)?.[1]?.split(/[ ,]/) ?? []);
  const folder = folderOf(files[0] ?? "");
  const paths = tree.paths.filter((path) => path.endsWith("_test.go") && folderOf(path) === folder);
  const declared = (await tree.texts(paths)).flatMap((text, index) => {
    const file = paths[index] as string;
    const isBuilt = isUsuallyBuilt(file, text, tags);
    return [...text.matchAll(DECLARATION)].map(([, name = ""]) => ({ name, file, isBuilt }));
  });
  const fileByName = new Map(
    [...declared, ...declared.filter(({ isBuilt }) => isBuilt)].map(({ name, file }) => [name, file]),
  );
  return new Map(
    declared.flatMap(({ name, file }) => (files.includes(file) ? [[name, fileByName.get(name) as string]] : [])),
  );
}
