import { z } from "zod";
import { likelyCalls } from "../../../agents/ask-once.ts";
import { groupBy } from "../../../common/grouping.ts";
import { count } from "../../../common/words.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import type { Repair } from "../../../domain/repair.ts";
import type { Task } from "../../../domain/task.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { fill, promptOf, quoted } from "../../../settings/prompts.ts";
import type { AuditTools, TaskRepair } from "../../auditing.ts";
import { LIKELY_PROMPT_LENGTH, type ModelPrompt, screenTask } from "../audit/model-check.ts";
import { treesOf } from "../audit/read-fix.ts";
import { cutAtLine, showTask } from "../audit/show-task.ts";
import { unfairCheck } from "../audit/unfair.ts";
import { type SurvivingMutant, type Survivors, survivingMutants } from "../audit/weak.ts";
import { testsGrader } from "../grader.ts";
import { type FixKey, type FixSubmission, ProvedKey } from "../key.ts";
import { readsSource } from "../untested/write-test.ts";
import { type AddedTests, proveTests, RefusedTests } from "./prove-tests.ts";
import { Insertion, problemOfInsertions, showFiles, type TestFile, testFilesOf, withInsertions } from "./test-files.ts";

/** The tag of a task to whose tests a model has added. */
export const ADDED_TESTS = "tests:model-added";

const TRIES = 2;
const EDIT_ROOM = 3000;

type FixTools = AuditTools<FixKey, FixSubmission>;

interface Given {
  writer: ModelPrompt;
  screener: ModelPrompt;
  mutants: number;
}

/** The tests' files, and the trees without and with the hidden tests. */
interface HiddenTests {
  editor: TreeEditor;
  fixed: string;
  tested: string;
  files: TestFile[];
}

/** What one answer of the model comes to. `key` is there if it added tests that were accepted. */
interface Outcome {
  key?: FixKey;
  survivors: Survivors;
  problem?: string;
}

/** Has a model rule on the mutants that resolve a task, and add tests that kill those which break the brief. */
export const addTests: TaskRepair<FixKey, FixSubmission, Given> = {
  name: "add-tests",
  version: 1,
  needs: ["model", "tests"],
  fixes: ["weak"],
  reads: ["brief", "unfair", "model"],
  // More tests are wasted on a task that is left out for another flaw.
  isFor: ({ grader, key }, flags) =>
    grader === testsGrader.name && !key.survivors && flags.every(({ name }) => name === "model:untested"),
  given: ({ model, method }) => ({
    writer: { model: model as ModelSpec, prompt: promptOf(method, "fix/add-tests") },
    screener: { model: model as ModelSpec, prompt: promptOf(method, "fix/audit") },
    mutants: method.settings.audit.mutants,
  }),
  // The screen of its result is counted with the check, which gets the same reply.
  callsFor: ({ brief }) => likelyCalls(1, LIKELY_PROMPT_LENGTH + brief.prompt.length, 800),

  async run(task, tools, { writer, screener, mutants: most }) {
    await using _builds = tools.testbed.shareBuilds();
    const mutants: SurvivingMutant[] = [];
    for await (const mutant of survivingMutants(task, tools, most)) mutants.push(mutant);
    if (mutants.length === 0) return null;

    await using editor = await TreeEditor.open(tools.repository);
    const { fixed, tested: withTests } = await treesOf(editor, task, tools);
    const tested = await withTests();
    const files = await testFilesOf(editor, { fixed, tested }, ProvedKey.parse(task.key));
    const versions = mutants.map(({ edit }, index) => `Version ${index + 1}\n${cutAtLine(edit, EDIT_ROOM)}`);
    const values = {
      brief: quoted("brief", task.brief.prompt),
      fix: (await showTask(task, tools)).fix,
      versions: quoted("versions", versions.join("\n")),
      files: quoted("files", showFiles(files)),
    };

    const model = await tools.model(writer.model);
    const outcomes: Outcome[] = [];
    let problems = "This is your first answer.";
    while (outcomes.length < TRIES) {
      const prompt = fill(writer.prompt, { ...values, problems: quoted("problems", problems) });
      const answer = await model.structured({ prompt }, answerOn(mutants));
      const outcome = await tryAnswer(task, { editor, fixed, tested, files }, mutants, answer, screener, tools);
      outcomes.push(outcome);
      if (!outcome.problem) break;
      problems = `${outcome.problem}\n\nYour new answer replaces this one:\n${JSON.stringify(answer, null, 1)}`;
    }
    const [best] = outcomes.sort((a, b) => a.survivors.length - b.survivors.length || wrongIn(a) - wrongIn(b));
    return repairOf(task, best as Outcome, mutants.length);
  },
};

/** The reply has one ruling for each version, so that none is passed over. */
function answerOn(mutants: SurvivingMutant[]) {
  const ruling = z.object({ version: z.number(), reason: z.string(), isWrong: z.boolean() });
  const rulings = z
    .array(ruling)
    .refine(
      (all) => all.length === mutants.length && all.every(({ version }, index) => version === index + 1),
      `Give one ruling for each version from 1 to ${mutants.length}, in that order.`,
    );
  return z.object({ rulings, insertions: z.array(Insertion) });
}

async function tryAnswer(
  task: Task<FixKey>,
  hidden: HiddenTests,
  mutants: SurvivingMutant[],
  { rulings, insertions }: z.infer<ReturnType<typeof answerOn>>,
  screener: ModelPrompt,
  tools: FixTools,
): Promise<Outcome> {
  const ruled = rulings.map((ruling, index) => ({ ...ruling, ...(mutants[index] as SurvivingMutant) }));
  const asSurvivors = (left: typeof ruled) =>
    left.map(({ evidence, isWrong, reason }) => ({ evidence, isWrong, reason }));
  const wrong = ruled.filter(({ isWrong }) => isWrong);
  if (wrong.length === 0) return { survivors: asSurvivors(ruled) };
  try {
    const added = await insertTests(task, hidden, insertions, tools);
    const { key, killed } = await proveTests(task, added, wrong, tools);
    await requireFair({ ...task, key }, screener, tools);
    const left = ruled.filter((mutant) => !killed.includes(mutant));
    const missed = left.filter(({ isWrong }) => isWrong).map(({ version }) => `Version ${version} passes your tests.`);
    return { key, survivors: asSurvivors(left), problem: missed.join("\n") };
  } catch (error) {
    if (!(error instanceof RefusedTests)) throw error;
    return { survivors: asSurvivors(ruled), problem: error.message };
  }
}

async function insertTests(
  task: Task<FixKey>,
  { editor, fixed, tested, files }: HiddenTests,
  insertions: Insertion[],
  { blobs }: FixTools,
): Promise<AddedTests> {
  const problem = problemOfInsertions(files, insertions);
  if (problem) throw new RefusedTests(problem);
  const byPath = groupBy(insertions, ({ path }) => path);
  const before = await editor.read(tested);
  let tree = tested;
  for (const { path, text } of files.filter((file) => byPath.has(file.path)))
    tree = await editor.write(tree, path, withInsertions(text, byPath.get(path) ?? []), before.isExecutable(path));
  if (readsSource(`${await editor.diff(tested, tree)}`, task.key.files))
    throw new RefusedTests("The tests read the source. They must call the code, so that any right change passes.");
  return { testPatch: await blobs.put(await editor.diff(fixed, tree)), files: [...byPath.keys()] };
}

/** Refuses tests that ask for more than the brief does. The model that screens them is not told which are new. */
async function requireFair(task: Task<FixKey>, screener: ModelPrompt, tools: FixTools): Promise<void> {
  const byRules = (await unfairCheck.run(task, tools, undefined)).flags;
  const flags = byRules.length > 0 ? byRules : (await screenTask(task, tools, screener)).flags;
  const unfair = flags.find(({ name }) => name === "unfair" || name === "model:unfair");
  if (unfair) throw new RefusedTests(`The tests do not follow from the brief. ${unfair.evidence}`);
}

function wrongIn({ survivors }: Outcome): number {
  return survivors.filter(({ isWrong }) => isWrong).length;
}

function repairOf(task: Task<FixKey>, outcome: Outcome, passedBefore: number): Repair<FixKey> {
  const { key, survivors } = outcome;
  const killed = passedBefore - survivors.length;
  const wrong = wrongIn(outcome);
  const note =
    `The tests passed ${count(passedBefore, "mutant")} of the fix: ${killed} killed by added tests, ` +
    `${survivors.length - wrong} ruled to meet the brief, and ${wrong} wrong but not killed.`;
  return { key: { ...(key ?? task.key), survivors }, tags: key ? [...task.tags, ADDED_TESTS] : task.tags, note };
}
