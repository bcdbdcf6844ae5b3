/**
 * Two controls beside `gold` and `none`. Each is a patch that leaves the brief unmet, and so must not resolve the task.
 * They apply only where the tests use a name that the fix brings, so most tasks need no run of their tests.
 */
import { listSome } from "../../../../common/words.ts";
import { flagged } from "../../../../domain/audit.ts";
import { firstBriefOf } from "../../../../domain/repair.ts";
import type { Task } from "../../../../domain/task.ts";
import { withGrammar } from "../../../../repository/code/parse.ts";
import { isProductCode } from "../../../../repository/code/product-code.ts";
import { TreeEditor } from "../../../../repository/trees/tree-editor.ts";
import type { AuditCheck, AuditTools } from "../../../auditing.ts";
import { testsGrader } from "../../grader.ts";
import type { FixKey, FixSubmission } from "../../key.ts";
import { splitBrief } from "../../new-names.ts";
import { resolvesTask } from "../quick-grade.ts";
import { type ChangedFile, changedFiles, treesOf } from "../read-fix.ts";
import { behaviourTokens, tokensOf, without } from "../tokens.ts";
import { wordsOf } from "./declarations.ts";
import { declare } from "./declare.ts";
import { onlyFollowRenames, renamed, renamesIn } from "./renames.ts";
import { speaksOf } from "./speaks-of.ts";

type FixTools = AuditTools<FixKey, FixSubmission>;

/** Flags a task that is resolved by declaring or renaming what its tests use. */
export const declarationsCheck: AuditCheck<FixKey, FixSubmission> = {
  name: "declarations",
  version: 1,
  needs: "tests",
  inBuild: true,

  async run(task, tools) {
    await using editor = await TreeEditor.open(tools.repository);
    const { base, versions, testEdits, used } = await readChange(editor, task, tools);
    const renames = await renamesIn(versions, testEdits);
    const renaming = listSome([...renames].map(([from, to]) => `\`${from}\` to \`${to}\``));
    if (onlyFollowRenames(testEdits, renames))
      return {
        flags: flagged("trivial", [`The tests only follow the renaming of ${renaming}, and check nothing new.`]),
      };

    const afterRenames = versions.map((file) => ({ ...file, before: renamed(file.before, renames) }));
    const { texts, names } = await declare(afterRenames, used, "stub");
    if (names.length + renames.size === 0) return { flags: [] };
    const control = new Map(afterRenames.flatMap(({ path, before }) => (before ? [[path, before] as const] : [])));
    if (!(await resolves(editor, base, new Map([...control, ...texts]), task, tools))) return { flags: [] };

    const steps = [renames.size > 0 && `renames ${renaming}`, names.length > 0 && `declares ${quoted(names)}`];
    return { flags: flagged("trivial", [`A patch that only ${steps.filter(Boolean).join(" and ")} resolves it.`]) };
  },
};

/** A rest of the fix with fewer tokens than this is no more than what makes the new code reachable. */
const LEAST_UNTESTED_TOKENS = 5;

/** Flags a task whose tests check only new helpers, while its brief is about the code that the fix changes. */
export const helperCheck: AuditCheck<FixKey, FixSubmission> = {
  name: "helper",
  version: 1,
  needs: "tests",
  readsBrief: true,
  inBuild: true,
  isFor: ({ grader, tags }) => grader === testsGrader.name && tags.includes("new-names"),

  async run(task, tools) {
    await using editor = await TreeEditor.open(tools.repository);
    const { base, source, versions, used } = await readChange(editor, task, tools);
    const { texts, names } = await declare(versions, used, "text");
    // A repair names whatever the tests need, so only the first brief tells what the change was for.
    const { text } = splitBrief((firstBriefOf(task) ?? task.brief).prompt);
    if (names.length === 0 || names.some((name) => speaksOf(text, name))) return { flags: [] };

    const untested = await filesWithMore(source, texts);
    if (untested.length === 0 || !(await resolves(editor, base, texts, task, tools))) return { flags: [] };
    const evidence = `The tests check only ${quoted(names)}, which the brief is not about. They pass without the fix's other edits to ${listSome(untested)}.`;
    return { flags: flagged("helper-only", [evidence]) };
  },
};

async function readChange(editor: TreeEditor, task: Task<FixKey>, tools: FixTools) {
  const { base, fixed, tested } = await treesOf(editor, task, tools);
  const source = await changedFiles(editor, base, fixed, isProductCode);
  const tests = await changedFiles(editor, fixed, await tested(), () => true);
  const testEdits = tests.flatMap(({ edits }) => edits);
  return {
    base,
    source,
    testEdits,
    versions: source.map(({ path, before, after }) => ({ path, before: before.text, after: after.text })),
    /** The words in the tests' new lines. */
    used: new Set(testEdits.flatMap(({ added }) => added.flatMap(wordsOf))),
  };
}

/** Whether the base with these files resolves the task. */
async function resolves(
  editor: TreeEditor,
  base: string,
  texts: Map<string, string>,
  task: Task<FixKey>,
  tools: FixTools,
): Promise<boolean> {
  const files = await editor.read(base);
  let tree = base;
  for (const [path, text] of texts) tree = await editor.write(tree, path, text, files.isExecutable(path));
  await using _builds = tools.testbed.shareBuilds();
  return await resolvesTask(task, await tools.blobs.put(await editor.diff(base, tree)), tools);
}

/** The files that were there before the fix, and in which it changes behaviour beyond what `texts` add. */
async function filesWithMore(source: ChangedFile[], texts: Map<string, string>): Promise<string[]> {
  const paths: string[] = [];
  let total = 0;
  for (const { path, grammar, isNew, before, after } of source) {
    if (isNew || !grammar) continue;
    const own = behaviourTokens((await withGrammar(grammar, texts.get(path) ?? before.text, tokensOf)) ?? []);
    const real = behaviourTokens(after.tokens);
    const difference = without(real, own).length + without(own, real).length;
    if (difference > 0) paths.push(path);
    total += difference;
  }
  return total >= LEAST_UNTESTED_TOKENS ? paths : [];
}

function quoted(names: string[]): string {
  return listSome(names.map((name) => `\`${name}\``));
}
