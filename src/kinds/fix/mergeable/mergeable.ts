import { count } from "../../../common/words.ts";
import type { Assessment, CheckResult } from "../../../domain/assessment.ts";
import { Fault } from "../../../domain/errors.ts";
import { applySubmission } from "../../../repository/patches/apply-submission.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { CheckSettings } from "../../../settings/settings.ts";
import { type AssessmentRequest, type Assessor, Author } from "../../assessing.ts";
import type { Tools } from "../../kind.ts";
import { type FixKey, FixSubmission } from "../key.ts";
import { commentedCode } from "./commented-code.ts";
import { debugging, strayPrinting } from "./debug-output.ts";
import { deselectedTests, skippedTests, weakenedTests } from "./existing-tests.ts";
import { openTask } from "./open-task.ts";
import { checkOwnTests } from "./own-tests.ts";
import { applyRules, type Rule, readPatch, resultOf } from "./patch.ts";
import { projectChecks } from "./project-checks.ts";
import { deletedFiles, rewrittenFiles } from "./scope.ts";
import { buildProducts, scratchFiles } from "./stray-files.ts";
import { unusedCode } from "./unused-code.ts";

/** The checks that only read the patch. */
export const READING_CHECKS: Record<string, Rule[]> = {
  "existing-tests": [weakenedTests, skippedTests, deselectedTests],
  scope: [deletedFiles, rewrittenFiles, unusedCode],
  leftovers: [debugging, strayPrinting, commentedCode, scratchFiles, buildProducts],
};

const MOST_FINDINGS = 20;

const decided = (mergeable: number): Assessment => ({ counts: { checked: 1, mergeable }, checks: [], notes: [] });

/** An attempt is mergeable if it is resolved and fails no check. */
export const mergeChecks: Assessor<FixKey> = {
  name: "checks",
  version: 2,
  optionsIn: (settings) => settings.fix.checks,

  shortcut({ score }, { isGold }) {
    if (score < 1) return decided(0);
    // A check counts only where the real change passes it.
    return isGold ? decided(1) : undefined;
  },

  async assess(request, tools) {
    try {
      return await makeChecks(request, tools);
    } catch (error) {
      // The tests' verdict stands. Without the counts, the attempt is neither mergeable nor not.
      if (!isOurs(error)) throw error;
      const notes = [`The checks could not be made: ${error.message}`];
      return { counts: {}, checks: [], notes, isProvisional: true };
    }
  },
};

const isOurs = (error: unknown): error is Fault => error instanceof Fault && !error.fatal;

async function makeChecks(
  { task, submission, options, author }: AssessmentRequest<FixKey>,
  tools: Tools,
): Promise<Assessment> {
  const settings = CheckSettings.parse(options);
  if ((await tools.repository.missingCommits([task.base])).length > 0)
    throw new Fault("commit-gone", "The task's repository is not on this machine.");
  await using editor = await TreeEditor.open(tools.repository);
  const subject = await openTask(editor, task, tools);
  const { patch: blob } = FixSubmission.parse(submission);
  const applied = await applySubmission(
    editor,
    subject.base.treeish,
    blob ? await tools.blobs.get(blob) : Buffer.alloc(0),
  );
  if ("refusal" in applied) throw new Fault("patch-did-not-apply", "Git does not apply the patch.");
  const patch = await readPatch(editor, subject.base, applied.tree);

  let hasFailedToRun = false;
  const guarded = (name: string, check: () => Promise<CheckResult>) =>
    check().catch((error: unknown) => {
      if (!isOurs(error)) throw error;
      hasFailedToRun = true;
      return resultOf(name, "not-run", error.message);
    });
  const isOn = (name: string) => !settings.off.includes(name);
  const { checks, names, isProvisional } = await projectChecks(patch, subject, { task, tools, settings, guarded });
  for (const [name, rules] of Object.entries(READING_CHECKS))
    if (isOn(name)) checks.push(await applyRules(name, rules, patch, subject));
  const ownTests = () => checkOwnTests(patch, subject, { task, author: Author.parse(author), tools });
  if (isOn("own-tests")) checks.push(await guarded("own-tests", ownTests));

  const known = [...Object.keys(READING_CHECKS), "own-tests", ...names];
  const failed = new Set(checks.flatMap(({ name, status }) => (status === "failed" ? name : [])));
  return {
    ...decided(failed.size > 0 ? 0 : 1),
    checks: checks.map(withFewFindings),
    notes: [
      ...(failed.size > 0 ? [`Not mergeable: it fails ${[...failed].join(", ")}.`] : []),
      ...settings.off
        .filter((name) => !known.includes(name))
        .map((name) => `fix.checks.off names "${name}", and there is no such check.`),
    ],
    isProvisional: isProvisional || hasFailedToRun,
  };
}

function withFewFindings(check: CheckResult): CheckResult {
  const more = check.findings.length - MOST_FINDINGS;
  if (more <= 0) return check;
  const reason = `${check.reason} It has ${count(more, "more finding")} than are shown.`.trim();
  return { ...check, reason, findings: check.findings.slice(0, MOST_FINDINGS) };
}
