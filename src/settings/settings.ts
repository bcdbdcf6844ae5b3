import { z } from "zod";
import { inFolder } from "../common/folders.ts";
import { Service } from "../domain/environment.ts";
import { Tuning } from "../domain/model.ts";
import { Price } from "../domain/price.ts";

const text = z.string().min(1);
const list = z
  .union([z.array(text), text.transform((item) => [item])], { error: "expected a list of text" })
  .default([]);
const variables = z.record(z.string().regex(/^\w+$/), z.union([z.string(), z.number(), z.boolean()]).transform(String));
const seconds = z.number().positive().max(86_400);
const drafts = z.number().int().min(1).max(100);
const version = z.string().regex(/^\d+(\.\d+)*$/, "expected a version such as 3.11 or 20");

export const TestSettings = z.strictObject({
  include: list.describe("Globs of files that count as tests, beside the conventional ones."),
  exclude: list.describe("Globs of files that count as source, whatever they are called."),
  files: list.describe("Globs of the test files to give to the runner, in place of the detected ones."),
  runner: text
    .optional()
    .describe("pytest, vitest, jest, mocha, node-test, go-test, cargo-test, maven, gradle, junit or script."),
  args: z.array(z.string()).optional().describe("Arguments for the runner, in place of the detected ones."),
  command: text
    .optional()
    .describe("A shell line that runs tests and writes JUnit XML to {report}; {files} are the test files."),
  report: text.optional().describe("A glob of the JUnit XML files, for a command that chooses their place itself."),
  hooks: list.describe("Globs of further files that steer the runner, and that a submission may not change."),
});
export type TestSettings = z.infer<typeof TestSettings>;

export const EnvironmentSettings = z.strictObject({
  ecosystem: text.optional().describe("python, node, go, rust, java or custom."),
  python: version.optional().describe("The Python release line to use."),
  node: version.optional().describe("The Node major version to use."),
  go: version.optional().describe("The Go release line to use."),
  rust: version.optional().describe("The Rust release line to use."),
  java: version.optional().describe("The major version of the JDK to use."),
  installer: z.enum(["uv", "pip", "npm", "pnpm", "yarn"]).optional(),
  packages: list.describe("Python or Node packages to install beside the project's own dependencies."),
  install: text.optional().describe("A shell line that installs the dependencies, in place of the detected step."),
  build: z
    .union([text, z.literal(false)], { error: "expected a shell line or false" })
    .optional()
    .describe("A shell line to run in each workspace before the tests, or false for none."),
  dated: z.boolean().default(true).describe("Resolve unlocked dependencies as of the commit's date."),
  variables: variables.default({}).describe("Variables for builds, tests and agents. They are stored with tasks."),
  services: z
    .record(z.string().regex(/^[\w-]+$/), Service)
    .default({})
    .describe("Servers that each workspace gets."),
  mounts: list.describe("Folders of this machine that tests need to read, such as a toolchain's."),
  image: text.optional().describe("A container image with the system packages that the project needs."),
  dockerfile: text.optional().describe("A Dockerfile to build that image from."),
  devContainer: text.optional().describe("A devcontainer.json that names or describes that image."),
});
export type EnvironmentSettings = z.infer<typeof EnvironmentSettings>;

/** The settings without the paths of this machine, which count by the conditions of a job. */
export function withoutPaths({ dockerfile: _file, devContainer: _description, ...rest }: EnvironmentSettings) {
  return { ...rest, mounts: [] };
}

/** Settings that apply only to the candidates that fail without them. */
export const Fallback = z.strictObject({
  tests: TestSettings.omit({ include: true, exclude: true }).prefault({}),
  environment: EnvironmentSettings.omit({ mounts: true, image: true, dockerfile: true, devContainer: true }).prefault(
    {},
  ),
});
export type Fallback = z.infer<typeof Fallback>;
export type FallbackInput = z.input<typeof Fallback>;

export const ProofSettings = z.strictObject({
  repeats: z.number().int().min(1).max(50).default(2).describe("Runs on each side of the fix before the controls."),
  quickSuiteSeconds: z
    .number()
    .min(0)
    .default(30)
    .describe("The whole suite gives the pass-to-pass tests if it is this quick."),
  hangSeconds: seconds.default(30).describe("A test of unknown speed has hung after this long."),
  timeoutSeconds: seconds.default(900).describe("The longest that a test run or a build step may take."),
});
export type ProofSettings = z.infer<typeof ProofSettings>;

const tokens = z.number().int().min(1000).max(10_000_000);

const checkName = z.string().regex(/^\w[\w .:-]{0,39}$/, "expected a short name of letters, digits and dashes");

export const CheckSettings = z.strictObject({
  off: list.describe(
    "Checks not to make: lint, existing-tests, own-tests, scope, leftovers, or one tool, such as mypy.",
  ),
  commands: z
    .record(checkName, text)
    .default({})
    .describe("Further checks: for a name, a shell line that must succeed. {files} are the changed files."),
  seconds: seconds.default(300).describe("The time for one tool or command."),
});
export type CheckSettings = z.infer<typeof CheckSettings>;

export const FixSettings = z.strictObject({
  checks: CheckSettings.prefault({}),
  repairs: z.number().int().min(0).max(100).default(3).describe("For how many lost candidates a model seeks settings."),
  contextTokens: z
    .union([z.array(tokens), tokens.transform((item) => [item])], { error: "expected numbers from 1000 up" })
    .default([])
    .describe("The size of file-rag's prompt. A list gives a run for each."),
});

export const OfficialSettings = z.strictObject({
  timeoutSeconds: seconds.default(1800).describe("The time for the tests of an imported SWE-bench task."),
  images: z
    .union([z.boolean(), z.literal("auto")], { error: "expected true, false or auto" })
    .default("auto")
    .describe("Run imported SWE-bench tasks in their own images. By default, where a container engine runs."),
});

/** What shapes the environment of a task that comes without one. */
export const PrepareSettings = z.object({ environment: EnvironmentSettings, official: OfficialSettings });
export type PrepareSettings = z.infer<typeof PrepareSettings>;

export const ReviewSettings = z.strictObject({
  maxLines: z.number().int().positive().default(1000).describe("A change of more lines is too large to review."),
  cleanAfterDays: z.number().min(0).optional().describe("How old a change must be to count as clean."),
  minSeverity: z
    .number()
    .int()
    .min(1)
    .max(10)
    .default(3)
    .describe("A remark that its reviewer rates lower is noise. At 1, nits count too."),
  maxFindings: z.number().int().positive().default(3).describe("The most that pr-review and multi-review report."),
  diffTokens: z.number().int().min(2000).default(32_000).describe("The size of a prompt that the diff is cut to fit."),
  linter: text.optional().describe("For hybrid-review, a shell line in which {files} are the changed files."),
  linterFiles: list.describe("Globs of the files that the linter takes."),
});
export type ReviewSettings = z.infer<typeof ReviewSettings>;

export const QaSettings = z.strictObject({
  questions: text.optional().describe("A CSV or JSON Lines file of your own questions."),
  templates: text.optional().describe("A CSV or JSON Lines file of your own templates."),
  tickets: text.optional().describe("A CSV or JSON Lines file of issues, in place of the forge's."),
  issues: z
    .number()
    .int()
    .min(0)
    .max(10_000)
    .default(100)
    .describe("How many long issues a model reads for questions."),
  mix: z
    .enum(["balanced", "issues"])
    .default("balanced")
    .describe("As many questions of each category, or as the issues have them."),
  seed: z.number().int().min(0).default(1).describe("Another number draws other questions."),
  votes: z.number().int().min(1).max(15).optional().describe("How often a model judges each answer."),
});

export const ForgeSettings = z.strictObject({
  type: z.enum(["auto", "github", "gitlab", "none"]).default("auto"),
  url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("The server's address, if the remote does not tell."),
  project: text.optional().describe("owner/name there, if the remote does not tell."),
  bots: list.describe("Logins of bots that the forge takes for people."),
});
export type ForgeSettings = z.infer<typeof ForgeSettings>;

export const ModelSettings = Tuning.extend({
  model: text.describe("provider/id, or claude-code or codex."),
  endpoint: list.describe("The server's address, or several to share the calls."),
  keyVariable: z
    .string()
    .regex(/^[A-Z_][A-Z\d_]{0,63}$/, "expected the name of a variable, in capitals, and not the key itself")
    .optional()
    .describe("The variable that holds its key, or a comma list of keys."),
  api: z
    .enum(["chat", "responses"])
    .optional()
    .describe("Which of OpenAI's APIs to call: Chat Completions or Responses."),
});
export type ModelSettings = z.infer<typeof ModelSettings>;

const words = z
  .array(z.union([z.string(), z.number()]).transform(String), { error: "expected a list, such as [--max-turns, 40]" })
  .default([]);

const McpServerSettings = z.strictObject({
  command: text.describe("The program that serves over standard input and output."),
  args: words.describe("Its arguments. Name a script by its full path."),
  hosts: list.describe("Hosts that it needs. The agent can reach them too."),
  mounts: list.describe("Files and folders that it reads."),
  env: list.describe("Names of variables to pass on to it."),
});
export type McpServerSettings = z.infer<typeof McpServerSettings>;

export const AgentSettings = z
  .strictObject({
    command: text.optional().describe("A shell line, as after cmd:."),
    scaffold: list.describe("An agent program or loop. A list gives a run for each."),
    model: list.describe("provider/id or a name under models. A list gives a run for each."),
    args: words.describe("More arguments for the program."),
    program: text.optional().describe("The program's file, in place of the one on the path."),
    files: z
      .record(text, z.union([text, z.literal(false)], { error: "expected a path or false" }))
      .default({})
      .describe("For a path in the workspace, the file or folder to put there, or false for none."),
    skills: list.describe("Skills' folders, or folders of those. They go where the scaffold looks for skills."),
    mcpServers: z
      .record(
        z.string().regex(/^[A-Za-z][A-Za-z0-9-]*$/, "expected a name of letters, digits and hyphens"),
        McpServerSettings,
      )
      .default({})
      .describe("MCP servers that run in the agent's sandbox, by name."),
    ablate: z
      .boolean()
      .default(false)
      .describe("Also run it without each of its files, skills and MCP servers in turn."),
    login: z
      .boolean()
      .optional()
      .describe("Use the program's subscription login, or never. By default a key comes first."),
    drafts: z
      .union([z.array(drafts), drafts.transform((item) => [item])], { error: "expected numbers from 1 to 100" })
      .default([])
      .describe("For multi-review, how many drafts it merges. A list gives a run for each."),
    drafters: list.describe("For multi-review, the agents that write the drafts."),
    hosts: list.describe("Hosts that the agent may reach beside its model."),
    mounts: list.describe("Files and folders that the agent may read."),
    env: list.describe("Names of variables to pass on to the agent."),
  })
  .refine(({ command, scaffold }) => !command || scaffold.length === 0, "give a command or a scaffold, not both")
  .refine(
    ({ command, scaffold, model }) => command || scaffold.length + model.length > 0,
    "give a scaffold or a command",
  );
export type AgentSettings = z.infer<typeof AgentSettings>;

export const Settings = z.strictObject({
  cacheGb: z
    .number()
    .min(0)
    .default(20)
    .describe("Past this size, the environments that were used longest ago are removed."),
  paths: list
    .transform((folders) => folders.map((folder) => inFolder("", folder.replace(/^\/+/, ""))))
    .describe("The folders to benchmark, if not the whole repository."),
  tests: TestSettings.prefault({}),
  environment: EnvironmentSettings.prefault({}),
  fallbacks: z.array(Fallback).default([]).describe("Tried in turn for a candidate that is lost to the environment."),
  proof: ProofSettings.prefault({}),
  fix: FixSettings.prefault({}),
  official: OfficialSettings.prefault({}),
  review: ReviewSettings.prefault({}),
  qa: QaSettings.prefault({}),
  audit: z
    .strictObject({
      mutants: z.number().int().min(0).max(200).default(8).describe("The most wrong versions of each fix to try."),
      repeats: z.number().int().min(1).max(100).default(3).describe("How often gold and none run on each task."),
      judgeTasks: z
        .number()
        .int()
        .min(0)
        .max(50)
        .default(2)
        .describe("On how many tasks a model judge is tried first."),
    })
    .prefault({}),
  cutoffs: z
    .record(text, z.union([z.string(), z.number()]).transform(String))
    .default({})
    .describe("For a model's provider/id or an agent's name, the date at which its training data ends."),
  forge: ForgeSettings.prefault({}),
  prompts: z.record(text, text).default({}).describe("For a prompt's name, the file to take in its place."),
  limits: z
    .strictObject({
      seconds: seconds.default(1800).describe("The time for one attempt."),
      steps: z.number().int().positive().optional().describe("Calls to a model in one attempt. For loop, 100."),
      dollars: z.number().positive().optional().describe("The cost of one attempt."),
      memoryMb: z.number().positive().default(4096).describe("Memory for all the processes of a workspace."),
      outputMb: z.number().positive().default(64).describe("Output of one command."),
    })
    .prefault({}),
  sandbox: z.enum(["auto", "bubblewrap", "docker", "podman", "process"]).default("auto"),
  jobs: z.number().int().positive().optional().describe("How many jobs run at once."),
  queue: z
    .strictObject({
      silenceSeconds: z
        .number()
        .min(3)
        .default(30)
        .describe("A worker or a coordinator that is silent for longer is gone."),
    })
    .prefault({}),
  agents: z.record(z.string(), AgentSettings).default({}),
  models: z.record(z.string(), ModelSettings).default({}),
  prices: z
    .record(z.string().regex(/^[\w-]+\/./, "expected provider/id"), Price)
    .default({})
    .describe("For each provider/id, US dollars for a million tokens."),
  priceList: z
    .union([z.url({ protocol: /^https?$/ }), z.literal(false)], {
      error: "expected an http or https address, or false",
    })
    .optional()
    .describe("Where to download prices that the built-in list lacks, or false for no download."),
  retries: z.number().int().min(0).max(20).default(6).describe("How often a failed call to a model is repeated."),
});
export type Settings = z.infer<typeof Settings>;
export type SettingsInput = z.input<typeof Settings>;

export function settingsJsonSchema(): object {
  return { title: "repotrial.yaml", ...z.toJSONSchema(Settings, { io: "input" }) };
}
