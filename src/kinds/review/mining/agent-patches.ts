import { z } from "zod";
import { groupBy } from "../../../common/grouping.ts";
import { firstLine } from "../../../common/lines.ts";
import { type Dropped, unfit } from "../../../domain/dropped.ts";
import { modelName } from "../../../domain/model.ts";
import { affectsBehaviour } from "../../../repository/code/normalize.ts";
import { classifyEdits } from "../../../repository/diffs/code-edits.ts";
import { parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { fileText, readDiff } from "../../../repository/diffs/read-diff.ts";
import { isConventionalTest } from "../../../repository/history/test-files.ts";
import { proposedTrees } from "../../../repository/trees/proposed-trees.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Proved, Source, Tools } from "../../kind.ts";
import type { GradedChange } from "../../source.ts";
import { type CodeLocation, type Finding, ReviewKey } from "../key.ts";
import { diffSnippet, editedPlaces, placeOfEdit, snippetOf } from "../places.ts";
import { briefTemplate, CandidateBase, makeTask } from "./make-task.ts";
import { recordOf } from "./provenance.ts";
import { diffTouches, OUT_OF_SCOPE } from "./scope.ts";
import { shownDiff, sizeProblem } from "./shown-diff.ts";

export const PatchCandidate = CandidateBase.extend({
  from: z.literal("agents"),
  base: z.string(),
  request: z.string(),
  patch: z.string(),
  reference: z.string(),
  /** The tests that the patch failed. Null if it resolved its task. */
  failures: z.array(z.string()).nullable(),
  authors: ReviewKey.shape.authors,
  maxLines: z.number(),
  folders: z.array(z.string()),
});
export type PatchCandidate = z.infer<typeof PatchCandidate>;

const MAX_FAILURES = 5;
const MAX_NARROW_PLACES = 3;

/** One for each distinct patch to a task, whoever wrote it. */
export function patchCandidates({ attempts, method, settings, since }: Source): (PatchCandidate | Dropped)[] {
  const template = briefTemplate(method);
  const recent = attempts.filter(({ task }) => Date.parse(task.date) >= since);
  return [...groupBy(recent, ({ task, change }) => `${task.id}-${change?.patch.slice(0, 8)}`)].map(
    ([id, samePatch]) => {
      const { task, change, grade } = samePatch[0] as GradedChange;
      const about = { change: task.change, subject: firstLine(task.brief.prompt) };
      if (!change) return unfit(about, "no-patch", "An attempt changed nothing, or its patch does not apply.");
      if (samePatch.some((attempt) => attempt.grade.score !== grade.score))
        return unfit(about, "unstable", "The same patch both passed and failed.");
      const missed = grade.checks.filter(({ result }) => result === "missed").slice(0, MAX_FAILURES);
      const authors = new Map(
        samePatch.map(({ run: { agent, spec } }) => [
          agent,
          { agent, model: spec.model ? modelName(spec.model) : null },
        ]),
      );
      return {
        from: "agents",
        id,
        ...about,
        date: task.date,
        base: task.base,
        request: task.brief.prompt,
        template,
        ...change,
        failures:
          grade.score === 1 ? null : missed.map(({ label, reason }) => `${label}: ${firstLine(reason).slice(0, 300)}`),
        authors: [...authors.values()].sort((a, b) => (a.agent < b.agent ? -1 : 1)),
        maxLines: settings.review.maxLines,
        folders: settings.paths,
      };
    },
  );
}

export async function patchTask(
  candidate: PatchCandidate,
  { repository, blobs }: Tools,
): Promise<{ task: Proved<ReviewKey> } | { dropped: Dropped }> {
  const { base, patch, subject, request, date, failures } = candidate;
  await using editor = await TreeEditor.open(repository);
  const { after } = await proposedTrees(editor, base, { patch }, blobs);
  const diff = await shownDiff(editor.options, base, after);
  if (!diffTouches(diff, candidate.folders))
    return { dropped: unfit(candidate, OUT_OF_SCOPE.reason, OUT_OF_SCOPE.message) };
  const problem = sizeProblem(diff, candidate.maxLines);
  if (problem) return { dropped: unfit(candidate, "too-large", problem) };

  const findings: Finding[] = [];
  if (failures) {
    const fixed = (await proposedTrees(editor, base, { patch: candidate.reference }, blobs)).after;
    const { places, fixSnippet } = await differencesFromFix(editor, after, fixed);
    const where = places.length > 0 ? places : editedPlaces(parseDiff(diff));
    const summary = `It does not do what was asked, or breaks what worked. These tests fail:\n${failures.join("\n")}`;
    const snippet = await snippetOf(where, (path) => fileText(editor.options, after, path));
    const mended = { commit: candidate.change, snippet: fixSnippet, explanation: "This turns it into the real fix." };
    findings.push({
      summary,
      type: null,
      places: where,
      snippet,
      commit: after,
      raised: { at: date, comment: "" },
      mended,
    });
  }
  const nobody = { name: "", email: "", at: date };
  const draft = {
    ...candidate,
    findings,
    proposal: {
      title: subject,
      description: `The change is meant to do what this asks:\n\n${request}`,
      commits: [{ message: "", diff }],
      diff,
    },
    proposed: { patch },
    record: recordOf({
      commits: [{ id: after, message: subject, author: nobody, committer: nobody, diff }],
      later: [],
      pull: null,
    }),
    flags: findings.some(({ places }) => places.length > MAX_NARROW_PLACES) ? ["wide-key"] : [],
    tags: candidate.authors.map(({ agent }) => `author:${agent}`),
  };
  return { task: await makeTask({ ...draft, source: "agent-patch" }, blobs) };
}

/** Where a patched tree's code differs from the real fix's: what the patch got wrong, and what it left undone. */
async function differencesFromFix(
  { options }: TreeEditor,
  patched: string,
  fixed: string,
): Promise<{ places: CodeLocation[]; fixSnippet: string }> {
  // A file that only the agent added, such as a script to try things with, is no fault.
  const files = (await readDiff(options, fixed, patched, { context: 0 })).filter(
    ({ path, status }) => status !== "added" && affectsBehaviour(path) && !isConventionalTest(path),
  );
  const places: CodeLocation[] = [];
  for (const file of files) {
    const { edits } = await classifyEdits(options, fixed, patched, file);
    places.push(...edits.flatMap((edit) => (edit.isCosmetic ? [] : placeOfEdit(file.path, edit))));
  }
  const paths = files.map(({ path }) => path);
  const fixDiff = paths.length > 0 ? await readDiff(options, patched, fixed, { paths }) : [];
  return { places, fixSnippet: diffSnippet(fixDiff) };
}
