import { z } from "zod";
import { likelyCalls } from "../../../agents/ask-once.ts";
import { hashData } from "../../../common/hash.ts";
import type { Assessment } from "../../../domain/assessment.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Judge } from "../../../domain/run.ts";
import type { Task } from "../../../domain/task.ts";
import { diffSections } from "../../../repository/diffs/parse-diff.ts";
import { diffText } from "../../../repository/diffs/read-diff.ts";
import { applySubmission } from "../../../repository/patches/apply-submission.ts";
import { baseTree } from "../../../repository/trees/base-tree.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { quoted } from "../../../settings/prompts.ts";
import { createAsk, promptsOf } from "../../ask-model.ts";
import type { Assessor } from "../../assessing.ts";
import type { ModelJudge } from "../../grading.ts";
import type { JudgeRequest, Tools } from "../../kind.ts";
import { type FixKey, FixSubmission } from "../key.ts";
import { type Guideline, guidelinesIn } from "./guidelines.ts";
import { CONTROLS, controlPatch } from "./judge-controls.ts";
import { resultOf } from "./patch.ts";

const NAME = "acceptance";
/** In characters. */
const LONGEST = { patch: 120_000, guideline: 8000, guidelines: 24_000 };
const CONTEXT_LINES = 20;

const Options = z.object({ prompts: z.record(z.string(), z.string()) });
const JudgedSubmission = FixSubmission.extend({ control: z.enum(CONTROLS).optional() });
const Verdict = z.object({
  problems: z.array(z.object({ path: z.string().nullable(), line: z.number().int().nullable(), text: z.string() })),
  reason: z.string(),
  complete: z.boolean(),
  acceptable: z.boolean(),
});

/** Without a model there is no judge, and the run is the plain one. */
function chooseJudge({ model, method }: JudgeRequest): Judge | undefined {
  if (!model) return undefined;
  const prompts = promptsOf(method, "fix", ["judge"]);
  const name =
    "fix/judge" in method.prompts ? `${model.name} (own prompt ${hashData(prompts).slice(0, 6)})` : model.name;
  return { name, grader: NAME, model: model.spec, options: { prompts } };
}

const refused = (reason: string): Assessment => ({
  counts: { judged: 1, accepted: 0 },
  checks: [resultOf("judge", "failed", reason)],
  notes: [],
});

/** A model says whether a patch does all that was asked and would be accepted. It sees neither the tests nor the real fix. */
export const acceptanceJudge: Assessor<FixKey> = {
  name: NAME,
  version: 1,
  chooseJudge,

  shortcut({ reason }) {
    const isNothing = ["empty-patch", "not-submitted", "patch-did-not-apply"].includes(reason);
    return isNothing ? refused("There is no patch that applies, so the judge was not asked.") : undefined;
  },

  async assess({ task, submission, judge, author }, tools) {
    if (!judge?.model) throw new Fault("no-judge", "Only a model can judge a patch.", { retry: false });
    const { patch: blob, control } = JudgedSubmission.parse(submission);
    // The real change came with its tests, which the guidelines may ask for.
    const role = author?.isGold ? "reference" : control;
    const patch = role ? await controlPatch(role, task.key, tools.blobs) : await tools.blobs.get(blob ?? "");
    const { diff, guidelines } = await materialFor(task, patch, tools);

    const ask = createAsk(await tools.model(judge.model), Options.parse(judge.options).prompts);
    const values = {
      brief: quoted("brief", task.brief.prompt),
      guidelines: guidelinesText(guidelines),
      patch: quoted("patch", withinLimit(withoutSignatures(diff))),
    };
    const { problems, reason, complete, acceptable } = await ask("judge", values, Verdict);
    const isAccepted = complete && acceptable;
    const findings = problems.map(({ path, line, text }) => ({ path, startLine: line ?? 0, endLine: line ?? 0, text }));
    const why = complete ? reason : `It does not do all that was asked. ${reason}`;
    return {
      counts: { judged: 1, accepted: Number(isAccepted), complete: Number(complete) },
      checks: [resultOf("judge", isAccepted ? "passed" : "failed", why, findings)],
      notes: [],
    };
  },
};

export const modelJudge: ModelJudge<FixKey, z.infer<typeof JudgedSubmission>> = {
  callsFor: () => likelyCalls(1, 20_000, 500),
  controls: (_key, gold) =>
    CONTROLS.map((control) => ({
      name: control,
      submission: { ...gold, control },
      scoreIn: ({ counts }) => counts.accepted ?? 0,
    })),
};

/** Every patch is shown in one form, with the code around it. A task that runs in an image may have no repository here. */
async function materialFor(task: Task<FixKey>, patch: Buffer, { repository, blobs }: Tools) {
  if ((await repository.missingCommits([task.base])).length > 0) return { diff: `${patch}`, guidelines: [] };
  await using editor = await TreeEditor.open(repository);
  const base = await baseTree(editor, task, blobs);
  const guidelines = await guidelinesIn(await editor.read(base), task.key.files);
  const applied = await applySubmission(editor, base, patch);
  if ("refusal" in applied) return { diff: `${patch}`, guidelines };
  return { diff: await diffText(editor.options, base, applied.tree, { context: CONTEXT_LINES }), guidelines };
}

function guidelinesText(guidelines: Guideline[]): string {
  const texts = guidelines.map(({ path, text }) => `${path}:\n${text.slice(0, LONGEST.guideline)}`);
  if (texts.length === 0) return "The repository has no written guidelines.";
  return quoted("guidelines", texts.join("\n\n").slice(0, LONGEST.guidelines));
}

const SIGNATURE = /\b((?:generated|written|created|co-authored)[ -](?:by|with):?) .*/gi;

/** An agent may sign its work in a comment. */
function withoutSignatures(diff: string): string {
  return diff.replace(/^\+.*/gm, (line) =>
    /claude|gpt|codex|gemini|cursor|copilot|openhands|opencode|aider/i.test(line)
      ? line.replace(SIGNATURE, "$1 [name]")
      : line,
  );
}

/** The longest files are cut first, so that the judge still learns of every file. */
function withinLimit(diff: string): string {
  if (diff.length <= LONGEST.patch) return diff;
  const sections = diffSections(diff);
  const sizeAt = (most: number) => sections.reduce((size, { length }) => size + Math.min(length, most), 0);
  let most = LONGEST.patch;
  while (most > 200 && sizeAt(most) > LONGEST.patch) most = Math.floor(most * 0.8);
  const cut = (section: string) =>
    section.length > most ? `${section.slice(0, most)}\n[${section.length - most} more characters]\n` : section;
  return sections
    .map(cut)
    .join("")
    .slice(0, 2 * LONGEST.patch);
}
