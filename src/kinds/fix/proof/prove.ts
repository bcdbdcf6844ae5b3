import type { Dropped } from "../../../core/dropped.ts";
import { installsOf } from "../../../core/environment.ts";
import { Drop } from "../../../execution/proof/drop.ts";
import { findEnvironment, type Search, searchFor } from "../../../execution/proof/find-environment.ts";
import { inspectChange } from "../../../execution/proof/inspect-change.ts";
import type { Trial } from "../../../execution/proof/trial.ts";
import { changelogEntry } from "../../../repository/history/changelog.ts";
import { describeChange } from "../../../repository/history/describe-change.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../../kind.ts";
import type { FixCandidate } from "../candidates.ts";
import { describeIssues } from "../issues.ts";
import { existingFiles, type ProvedKey } from "../key.ts";
import { isLite } from "../lite.ts";
import { newNames, withNewNames } from "../new-names.ts";
import { confirm } from "./confirm.ts";
import { editsOf, splitChange } from "./split-change.ts";

/** Makes a task of a candidate, or says why it gives none. */
export async function prove(
  candidate: FixCandidate,
  tools: Tools,
): Promise<{ task: Proved<ProvedKey> } | { dropped: Dropped }> {
  try {
    return { task: await makeTask(candidate, tools) };
  } catch (error) {
    if (!(error instanceof Drop)) throw error;
    const { reason, message, cause, cure } = error;
    const log = await tools.blobs.put(error.log || `${message}\nChanged files:\n${candidate.paths.join("\n")}\n`);
    const { change, subject } = candidate;
    return {
      dropped: {
        change,
        subject,
        reason,
        message,
        cause,
        ...(cure && { cure }),
        retry: reason === "install-failed",
        log,
      },
    };
  }
}

async function makeTask(candidate: FixCandidate, tools: Tools): Promise<Proved<ProvedKey>> {
  const { repository, blobs } = tools;
  const { id, change, base, date, subject } = candidate;
  const found = await inspectChange(candidate, tools);
  const { testFiles } = found;
  const suite = found.projects.flatMap((project) => project.suite);
  const description =
    describeIssues(candidate.issues ?? []) ??
    describeChange(candidate.messages, await changelogEntry(found.base, found.fixed, candidate.paths));
  if (!description) throw new Drop("no-brief", "Neither its messages nor a changelog say what the change does.");

  await using editor = await TreeEditor.open(repository);
  const trial = await gatherEvidence(await searchFor(candidate, found, editor, tools), suite);

  const names = await newNames({ ...found, repository, baseCommit: base });
  const covered = new Set(trial.evidence.after.flatMap((run) => run.files));
  const patches = await splitChange(editor, base, change, found);
  const tags = [
    ...description.sources.map((from) => `brief:${from}`),
    ...(names.length > 0 ? ["new-names"] : []),
    ...(candidate.resolvesIssue ? ["resolves-issue"] : []),
    ...(isLite(description.text, `${patches.patch}`, `${patches.testPatch}`) ? ["lite"] : []),
    ...new Set(trial.plan.invocations.map(({ runner }) => `runner:${runner}`)),
    ...(installsOf(trial.environment).some(({ recipe, older }) => older || recipe.base)
      ? ["changes-dependencies"]
      : []),
    `guards:${suite.every((file) => covered.has(file)) ? "suite" : "touched"}`,
  ];
  const [patch, testPatch] = [await blobs.put(patches.patch), await blobs.put(patches.testPatch)];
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
    environment: trial.environment,
    grader: "tests",
    key,
  };
  return await confirm(draft, trial, tools);
}

async function gatherEvidence(search: Search, suite: string[]): Promise<Trial> {
  const { repeats, quickSuiteSeconds } = search.candidate.settings.proof;
  const trial = await findEnvironment(search);
  for (let round = 1; round < repeats; round++) {
    await trial.run("after");
    await trial.run("before");
  }
  if (trial.targets > 0) {
    await trial.widen(suite, quickSuiteSeconds);
    await trial.repeatWithin(2 * (repeats - 1));
  }
  return trial;
}
