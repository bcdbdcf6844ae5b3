import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { fromFolder, isUnder } from "../../../common/folders.ts";
import { groupBy } from "../../../common/grouping.ts";
import { CommitId, hashData } from "../../../common/hash.ts";
import { parseJson } from "../../../common/json.ts";
import type { Environment } from "../../../domain/environment.ts";
import { Fault, UserError } from "../../../domain/errors.ts";
import { wasOutage } from "../../../execution/installs/install-log.ts";
import { detectTests, type TestedProject } from "../../../execution/runners/detect-tests.ts";
import { readReport } from "../../../execution/runners/read-report.ts";
import { runTests } from "../../../execution/runners/run-tests.ts";
import { packageOf } from "../../../execution/runners/select-files.ts";
import type { TestRun } from "../../../execution/runners/test-run.ts";
import { buildsOf, isFailedInstall } from "../../../execution/validation/environment-search.ts";
import { isInScope, TestedChange } from "../../../execution/validation/tested-changes.ts";
import type { Workspace } from "../../../execution/workspace/workspace.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { testFileMatcher } from "../../../repository/history/test-files.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Step, Tools } from "../../kind.ts";
import { Observations, observe, seenInBoth } from "./observations.ts";
import { Trace } from "./trace.ts";
import { TRACERS, type TracedFiles, type Tracer } from "./tracers.ts";

const Input = z.object({
  change: CommitId,
  date: z.string(),
  tag: z.string().optional(),
  settings: TestedChange.shape.settings,
});
type Input = z.infer<typeof Input>;

/** `problem` says why no test could be traced. */
const Result = Observations.extend({ problem: z.string().optional() });
type Result = z.infer<typeof Result>;

const MOST_TEST_FILES = 40;
const MOST_PLANS = 3;

/** Runs a sample of the tests twice under a tracer, and keeps what both runs show. */
export const traceStep: Step<Input, Result> = {
  name: "trace",
  version: 1,
  input: Input,
  result: Result,
  isSettled: ({ problem }) => problem === undefined,
  async do(input, tools) {
    const { change, settings } = input;
    const tree = await tools.repository.tree(change);
    const tests = tree.paths.filter(testFileMatcher(settings.tests)).filter((path) => isInScope(path, settings.paths));
    const projects = await detectTests(tools.testbed, tree, { tests, source: [], allTests: tests }, settings);
    const project = projects.find(({ ecosystem, suite }) => ecosystem.name in TRACERS && suite.length > 0);
    if (!project) return nothing("No tests in Python, JavaScript, TypeScript or Go were found.");
    try {
      return await traceProject(input, project, tools);
    } catch (error) {
      // Such as that there is no sandbox. The other questions need none.
      if (error instanceof UserError) throw new Fault("not-run", error.message, { retry: false });
      throw error;
    }
  },
};

const nothing = (problem: string): Result => ({ flows: [], outcomes: [], problem });

/** Tries the likeliest installs and build steps, until a traced test passes. */
async function traceProject(input: Input, project: TestedProject, tools: Tools): Promise<Result> {
  const { change, date, tag, settings } = input;
  const { ecosystem, root, invocations } = project;
  const tree = (await tools.repository.tree(change)).within(root);
  const folders = [...new Set(invocations.map((invocation) => fromFolder(root, packageOf(invocation))))].sort();
  const request = { tree, base: tree, date, folders, settings: settings.environment };
  const { variables, services } = settings.environment;
  let first: Result | undefined;
  for (const plan of (await ecosystem.plans(request)).slice(0, MOST_PLANS)) {
    try {
      const recipe = await tools.testbed.install(ecosystem, plan, { commit: change, base: change, root });
      for (const build of await buildsOf(ecosystem, request, [])) {
        const result = await traceIn(
          { recipe, build, variables, services, ...(tag && { tag }) },
          input,
          project,
          tools,
        );
        if (!result.problem) return result;
        first ??= result;
      }
    } catch (error) {
      if (!isFailedInstall(error) || wasOutage(error)) throw error;
      first ??= nothing(error.message);
    }
  }
  return first ?? nothing("No way to install the project was found.");
}

async function traceIn(environment: Environment, input: Input, project: TestedProject, tools: Tools): Promise<Result> {
  const tracer = TRACERS[project.ecosystem.name] as Tracer;
  const index = await tools.indexes.open(tools.repository.options, input.change);
  const files = await filesToTrace(input, project, index, tools);
  await using editor = await TreeEditor.open(tools.repository);
  await using workspace = await tools.testbed.workspace(editor, input.change, environment, {
    async beforeSetUp({ box }) {
      for (const [path, text] of await tracer.rewrite(files)) {
        const file = join(box.host("repo"), path);
        await mkdir(dirname(file), { recursive: true });
        await writeFile(file, text);
      }
    },
  });
  const runOnce = (name: string) => tracedRun(workspace, name, { files, tracer, project, input, tools });
  const first = await runOnce("first");
  if (first.traces.every(({ calls }) => calls.length === 0))
    return nothing(first.run.problems()[0] ?? "No passing test calls the project's code in its own process.");
  const second = await runOnce("second");
  return seenInBoth(observe(first.traces, index), observe(second.traces, index));
}

async function filesToTrace(
  input: Input,
  project: TestedProject,
  index: CodeIndex,
  tools: Tools,
): Promise<TracedFiles> {
  const { ecosystem, root, suite } = project;
  const tree = await tools.repository.tree(input.change);
  const isCode = (path: string) => isUnder(path, root) && (TRACERS[ecosystem.name] as Tracer).sources.test(path);
  const sources: string[] = [];
  for (const { path, role } of index.files.values()) {
    if (role !== "source" || !isCode(path) || suite.includes(path)) continue;
    if ((await ecosystem.homeOf(tree, path))?.root === root) sources.push(path);
  }
  // The index has no links, so nothing is written through one.
  const tests = suite.filter((path) => index.files.has(path) && isCode(path));
  const sample = tests.sort((a, b) => hashData(a).localeCompare(hashData(b))).slice(0, MOST_TEST_FILES);
  return { tree, root, sources, tests: sample };
}

interface TracedRun {
  files: TracedFiles;
  tracer: Tracer;
  project: TestedProject;
  input: Input;
  tools: Tools;
}

/** Returns the traces of the tests that passed. */
async function tracedRun(workspace: Workspace, name: string, { files, tracer, project, input, tools }: TracedRun) {
  const { box } = workspace;
  const output = join(box.host("out"), name);
  await mkdir(output);
  const request = { root: box.inside("repo"), output: join(box.inside("out"), name), sources: files.sources };
  await writeFile(join(box.host("tools"), name), JSON.stringify(request));
  const invocations = [];
  for (const invocation of project.invocations) {
    const variables = { ...invocation.variables, REPOTRIAL_TRACE_REQUEST: join(box.inside("tools"), name) };
    invocations.push(await tracer.load(box, { ...invocation, variables }));
  }
  const { hangSeconds, timeoutSeconds } = input.settings.proof;
  const plan = { invocations, files: files.tests, skip: [], hangSeconds, timeoutSeconds };
  const run = await runTests(workspace, tools.testbed.runners, plan);
  const traces: Trace[] = [];
  for (const file of await readdir(output))
    for (const line of (await readReport(join(output, file))).split("\n")) {
      const { data } = Trace.safeParse(parseJson(line));
      if (data) traces.push(data);
    }
  return { run, traces: ofPassingTests(traces, run) };
}

function ofPassingTests(traces: Trace[], run: TestRun): Trace[] {
  const byFile = groupBy([...run.results], ([, { file }]) => file);
  return traces.filter(({ file, name }) => {
    const statuses = (byFile.get(file) ?? []).flatMap(([id, { status }]) => (id.includes(name) ? status : []));
    return statuses.includes("passed") && !statuses.includes("failed");
  });
}
