import { z } from "zod";
import { commitsOf, type Task } from "../../../domain/task.ts";
import { baseTree } from "../../../repository/trees/base-tree.ts";
import { proposedTrees } from "../../../repository/trees/proposed-trees.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { quoted } from "../../../settings/prompts.ts";
import type { Tools } from "../../tools.ts";
import { showHeading } from "../show.ts";
import { type ChangedCode, codeForPoint } from "./code-for-point.ts";
import type { JudgeInput } from "./model-judge.ts";
import { readPlaced } from "./placed-text.ts";
import { isRight, type Point, type ReviewVerdict } from "./verdict.ts";

/** Each check is a call, so one review cannot have the judge make more. Its other points stay false. */
const MOST_CHECKS = 25;

const Checked = z.object({ reasoning: z.string(), isTrue: z.boolean() });

/** Asks whether a point is true of the code. The judge sees neither the key nor the rest of the review. */
export async function checkPoint(
  text: string,
  code: ChangedCode,
  { proposal, ask }: Pick<JudgeInput, "proposal" | "ask">,
): Promise<NonNullable<Point["checked"]>> {
  const values = {
    change: showHeading(proposal),
    code: await codeForPoint(text, readPlaced(text).place, code),
    point: `The point:\n${quoted("point", text)}`,
  };
  return ask("check", values, Checked);
}

/** Checks the points that match no known problem, the most severe first. */
export async function withChecks(
  verdict: ReviewVerdict,
  task: Task,
  input: JudgeInput,
  { repository, blobs }: Tools,
): Promise<ReviewVerdict> {
  const unmatched = verdict.points
    .filter((point) => !isRight(verdict, point))
    .sort((a, b) => (b.severity ?? 0) - (a.severity ?? 0))
    .slice(0, MOST_CHECKS);
  if (unmatched.length === 0) return verdict;

  const { diff, commits } = input.proposal;
  const code: ChangedCode = { diff: diff ?? commits.map((commit) => commit.diff).join("\n") };
  const commitsFound = await Promise.all(commitsOf(task).map((commit) => repository.commit(commit)));
  await using editor = commitsFound.every(Boolean) ? await TreeEditor.open(repository) : undefined;
  if (editor && task.proposal) {
    const { after } = await proposedTrees(editor, await baseTree(editor, task, blobs), task.proposal, blobs);
    code.files = { options: editor.options, tree: after };
  }
  const checks = new Map<Point, Point["checked"]>();
  for (const point of unmatched) checks.set(point, await checkPoint(point.text, code, input));
  const points = verdict.points.map((point) => (checks.has(point) ? { ...point, checked: checks.get(point) } : point));
  return { ...verdict, points, ...(!editor && { isCheckedByDiff: true }) };
}
