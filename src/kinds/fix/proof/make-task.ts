import { installsOf } from "../../../domain/environment.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import { findEnvironment } from "../../../execution/validation/find-environment.ts";
import { type Inspection, inspectChange } from "../../../execution/validation/inspect-change.ts";
import type { SampleCandidate } from "../../../execution/validation/samples/layout.ts";
import { readSamples } from "../../../execution/validation/samples/samples.ts";
import { sharedCommitOf } from "../../../execution/validation/shared-suites.ts";
import { prepareValidation, type ValidationContext } from "../../../execution/validation/validation-context.ts";
import type { ValidationRun } from "../../../execution/validation/validation-run.ts";
import { changelogEntry } from "../../../repository/history/changelog.ts";
import { describeChange } from "../../../repository/history/describe-change.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../../kind.ts";
import type { FixCandidate } from "../candidate.ts";
import { describeIssues } from "../issues.ts";
import { existingFiles, type ProvedKey, UNTESTED } from "../key.ts";
import { isLite } from "../lite.ts";
import { newNames, withNewNames } from "../new-names.ts";
import { confirmTask, filesToPlantIn } from "./confirm.ts";
import { editsOf, splitChange } from "./split-change.ts";
import { validateWithSamples } from "./split-samples.ts";

/**
 * Validates a candidate and makes its task, or throws a `Drop`. If a model wrote the tests, `tested` is the tree that
 * has them, with the repository that holds it. A joined task brings its own `given` description.
 */
export async function makeTask(
  candidate: FixCandidate,
  tools: Tools,
  tested = { repository: tools.repository, tree: candidate.change },
  given?: Description,
): Promise<Proved<ProvedKey>> {
  const { blobs } = tools;
  const { repository } = tested;
  const { id, change, base, date, subject } = candidate;
  const samples = await readSamples(await repository.tree(tested.tree), candidate.paths, candidate.settings.tests);
  const describe = (inspection: Inspection) => given ?? briefOf({ ...candidate, paths: inspection.source }, inspection);

  await using editor = await TreeEditor.open(repository);
  await using _builds = tools.testbed.shareBuilds();
  const validate = async (changed: SampleCandidate[]) => {
    const inspection = await inspectChange(candidate, { ...tools, repository }, tested.tree, { ...samples, changed });
    // A change without a brief is dropped before anything is installed for it.
    await describe(inspection);
    const search = await prepareValidation(candidate, inspection, editor, tools);
    return { inspection, validation: await gatherEvidence(search) };
  };
  const { inspection, validation } = await validateWithSamples(samples.changed, validate, editor, tools.testbed);
  const { testFiles } = inspection;
  const suite = suiteOf(inspection);
  const description = await describe(inspection);

  const names = await newNames({ ...inspection, repository, baseCommit: base });
  const covered = new Set(validation.evidence.after.flatMap((run) => run.files));
  const patches = await splitChange(editor, base, tested.tree, inspection);
  const isPartlyTested =
    inspection.hasForeignFix ||
    inspection.fixedProjects.some(({ affected }) => !affected.some((file) => covered.has(file)));
  const changesDependencies = installsOf(validation.environment).some(({ recipe, older }) => older || recipe.base);
  const tags = [
    ...description.sources.map((from) => `brief:${from}`),
    ...(candidate.writer ? [UNTESTED] : []),
    ...(candidate.isFallback ? ["fallback"] : []),
    ...(isPartlyTested ? ["partly-tested"] : []),
    ...(names.length > 0 ? ["new-names"] : []),
    ...(candidate.resolvesIssue ? ["resolves-issue"] : []),
    ...(isLite(description.text, `${patches.patch}`, `${patches.testPatch}`) ? ["lite"] : []),
    ...new Set(validation.plan.invocations.map(({ runner }) => `runner:${runner}`)),
    ...(installsOf(validation.environment).some(({ recipe }) => recipe.omitted) ? ["omits-dependencies"] : []),
    ...(changesDependencies ? ["changes-dependencies"] : []),
    `guards:${suite.every((file) => covered.has(file)) ? "suite" : "touched"}`,
  ];
  const patch = await blobs.put(patches.patch);
  const testPatch = await blobs.put(patches.testPatch);
  const hints = (candidate.issues ?? []).flatMap(({ comments }) => comments).join("\n");
  const files = existingFiles(`${patches.patch}`);
  const key = { patch, testPatch, files, edits: editsOf(patches), subject, testFiles, ...(hints && { hints }) };
  const brief = { prompt: withNewNames(description.text, names) };
  const draft = {
    id,
    change,
    base,
    date,
    brief,
    tags,
    flags: [],
    environment: validation.environment,
    grader: "tests",
    key,
  };
  const earlierCommit = await sharedCommitOf(candidate, tools.repository);
  return await confirmTask(draft, { validation, editor, tests: inspection.relevantTests, earlierCommit }, tools);
}

function suiteOf({ projects }: Inspection): string[] {
  return projects.flatMap((project) => project.suite);
}

export interface Description {
  text: string;
  /** Where the text came from. */
  sources: string[];
}

export async function descriptionOf(
  { issues = [], messages, paths }: Pick<FixCandidate, "issues" | "messages" | "paths">,
  { base, fixed }: { base: Tree; fixed: Tree },
): Promise<Description | undefined> {
  return describeIssues(issues) ?? describeChange(messages, await changelogEntry(base, fixed, paths));
}

export async function briefOf(candidate: FixCandidate, trees: { base: Tree; fixed: Tree }): Promise<Description> {
  const description = await descriptionOf(candidate, trees);
  if (!description) throw new Drop("no-brief", "Neither its messages nor a changelog say what the change does.");
  return description;
}

async function gatherEvidence(search: ValidationContext): Promise<ValidationRun> {
  const { inspection } = search;
  const { repeats, quickSuiteSeconds } = search.candidate.settings.proof;
  const repeatAndWiden = async (validation: ValidationRun): Promise<ValidationRun> => {
    for (let round = 1; round < repeats; round++) {
      await validation.run("after");
      await validation.run("before");
    }
    if (validation.failToPassCount === 0) return validation;
    await validation.addWholeSuite(
      suiteOf(inspection),
      quickSuiteSeconds,
      filesToPlantIn(validation, inspection.relevantTests),
    );
    const better = await validation.tryFullerBuild();
    if (better) return repeatAndWiden(better);
    await validation.repeatWithin(2 * (repeats - 1));
    return validation;
  };
  return repeatAndWiden(await findEnvironment(search));
}
