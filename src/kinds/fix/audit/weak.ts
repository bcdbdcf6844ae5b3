import { z } from "zod";
import { groupBy } from "../../../common/grouping.ts";
import { flagged } from "../../../domain/audit.ts";
import type { Task } from "../../../domain/task.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { diffText } from "../../../repository/diffs/read-diff.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { AuditCheck, AuditTools } from "../../auditing.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { type Mutant, mutantsOf } from "./mutations.ts";
import { partsOf, withoutPart } from "./partial-fixes.ts";
import { resolvesTask } from "./quick-grade.ts";
import { type ChangedFile, changedFiles, treesOf } from "./read-fix.ts";
import { normalisedCode } from "./tokens.ts";

/** Flags weak tests. It grades mutants of the real fix, and stops at the first that resolves the task. */
export const weakTestsCheck: AuditCheck<FixKey, FixSubmission, { mutants: number }> = {
  name: "weak",
  version: 5,
  needs: "tests",
  given: ({ method }) => ({ mutants: method.settings.audit.mutants }),

  async run(task, tools, settings) {
    await using _builds = tools.testbed.shareBuilds();
    const harmless = survivorsOf(task.key).flatMap(({ evidence, isWrong }) => (isWrong ? [] : evidence));
    for await (const { evidence } of survivingMutants(task, tools, settings.mutants))
      if (!harmless.includes(evidence)) return { flags: flagged("weak", [evidence]) };
    return { flags: [] };
  },
};

/** The mutants that still resolve a task, each with a model's ruling on whether it breaks the brief. */
const Survivors = z.array(z.object({ evidence: z.string(), isWrong: z.boolean(), reason: z.string() }));
export type Survivors = z.infer<typeof Survivors>;

export function survivorsOf(key: FixKey): Survivors {
  return Survivors.parse(key.survivors ?? []);
}

export interface SurvivingMutant {
  /** Where it differs from the fix, and how, in a sentence. */
  evidence: string;
  /** The blob of its patch, as a submission. */
  patch: string;
  /** How it differs from the fix, as a diff. */
  edit: string;
}

/** Grades the likeliest `most` mutants of the real fix, and yields those that resolve the task. */
export async function* survivingMutants(
  task: Task<FixKey>,
  tools: AuditTools<FixKey, FixSubmission>,
  most: number,
): AsyncGenerator<SurvivingMutant> {
  await using editor = await TreeEditor.open(tools.repository);
  const { base, fixed } = await treesOf(editor, task, tools);
  const tree = await editor.read(fixed);
  const mutants = await wrongVersions(await changedFiles(editor, base, fixed, isProductCode));
  for (const { path, line, change, text } of mutants.slice(0, most)) {
    const mutated = await editor.write(fixed, path, text, tree.isExecutable(path));
    const patch = await tools.blobs.put(await editor.diff(base, mutated));
    if (!(await resolvesTask(task, patch, tools))) continue;
    const edit = await diffText(editor.options, fixed, mutated);
    yield { evidence: `${path}:${line}: the tests pass ${change}.`, patch, edit };
  }
}

/** Mutants of the fix, those most likely to be wrong first. Within a rank, the files take turns. */
export async function wrongVersions(all: ChangedFile[]): Promise<Mutant[]> {
  // Text that is not UTF-8 would not be written back as it was.
  const files = all.filter(({ grammar, after }) => grammar && after.text !== "" && !after.text.includes("\uFFFD"));
  const parts = partsOf(files);
  const old = all.map(({ before }) => normalisedCode(before.tokens));
  // Taking out a fix's only part gives the base, which is known to fail.
  const mutants =
    parts.length > 1 ? parts.filter(({ isClearCut, file }) => isClearCut && !file.isNew).map(withoutPart) : [];
  for (const [file, group] of groupBy(parts, (part) => part.file)) {
    const edits = group.map(({ edit }) => edit);
    mutants.push(...(await mutantsOf(file, edits, (code) => old.some((text) => text.includes(code)))));
  }
  const distinct = [...groupBy(mutants, ({ path, text }) => `${path}\0${text}`).values()].map(
    ([first]) => first as Mutant,
  );
  return [...groupBy(distinct, ({ path, rank }) => `${rank} ${path}`).values()]
    .flatMap((group) => group.map((mutant, turn) => ({ mutant, order: mutant.rank + turn / 2 })))
    .sort((a, b) => a.order - b.order)
    .map(({ mutant }) => mutant);
}
