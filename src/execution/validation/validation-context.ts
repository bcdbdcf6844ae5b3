import type { Repository } from "../../repository/repository.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import { withHiddenTests } from "./hidden-tests.ts";
import type { Inspection, ValidationTools } from "./inspect-change.ts";
import type { TestedChange } from "./tested-changes.ts";
import type { PreparedChange } from "./validation-run.ts";

export interface ValidationContext {
  candidate: TestedChange;
  repository: Repository;
  inspection: Inspection;
  prepared: PreparedChange;
}

/** Prepares a change to be run with its own tests, both with the fix and without it. */
export async function prepareValidation(
  candidate: TestedChange,
  found: Inspection,
  editor: TreeEditor,
  tools: ValidationTools,
): Promise<ValidationContext> {
  const { repository, testbed } = tools;
  const after = found.treeish;
  const trees = { after, before: await withHiddenTests(editor, { submitted: candidate.base, trusted: after }, found) };
  // The tests inside a program's source are restored by their syntax.
  const programs = found.projects.flatMap(({ invocations, suite }) => (invocations[0]?.targets ? suite : []));
  // Tests in a file that the fix creates exist only for a submission that lays its code out in the same way.
  const created = found.source.filter((path) => !found.base.has(path) && !found.isJudging(path));
  const unreachable = programs.flatMap((program) =>
    testbed.runners.flatMap(({ idsOf }) => created.flatMap((file) => idsOf?.(program, file) ?? [])),
  );
  const isJudging = (file: string, id: string) =>
    found.isJudging(file) ||
    (programs.includes(file) && !created.includes(file) && !unreachable.some((start) => id.startsWith(start)));
  return { candidate, repository, inspection: found, prepared: { testbed, editor, trees, isJudging } };
}
