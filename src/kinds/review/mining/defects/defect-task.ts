import { z } from "zod";
import { listSome } from "../../../../common/words.ts";
import { ModelSpec } from "../../../../domain/model.ts";
import { isCode } from "../../../../repository/code/normalize.ts";
import { fileText, readDiff } from "../../../../repository/diffs/read-diff.ts";
import { withoutBotText } from "../../../../repository/forges/bots.ts";
import { PullRequest } from "../../../../repository/forges/records.ts";
import type { GitOptions } from "../../../../repository/git.ts";
import { cleanText } from "../../../../repository/history/clean-text.ts";
import { describeChange } from "../../../../repository/history/describe-change.ts";
import { isConventionalTest } from "../../../../repository/history/test-files.ts";
import { fill } from "../../../../settings/prompts.ts";
import { hasEachNumberOnce } from "../../../ask-model.ts";
import type { Proved, Tools } from "../../../kind.ts";
import { CodeLocation, type Finding, type ReviewKey } from "../../key.ts";
import { diffSnippet, distance, editedPlaces, snippetOf } from "../../places.ts";
import { showKey } from "../../show.ts";
import { FoldedFix } from "../../twins/twin-step.ts";
import { twinTask } from "../../twins/twin-task.ts";
import { TYPE_LIST, TypeCode } from "../../types.ts";
import { CandidateBase, makeTask, type ReviewDraft } from "../make-task.ts";
import { postedOn, withLinesAt } from "../posted.ts";
import { commitRecord, recordOf } from "../provenance.ts";
import { headingOf } from "../pull-text.ts";
import { shownDiff } from "../shown-diff.ts";
import { Suspect } from "../trace-fixes.ts";
import { blamedPlaces } from "./blamed-places.ts";

export const Defect = z.object({
  fix: z.string(),
  base: z.string(),
  date: z.string(),
  description: z.string(),
  blamed: z.array(Suspect),
  proved: z.object({ tests: z.array(z.string()), places: z.array(CodeLocation), isWide: z.boolean() }).nullable(),
});
export type Defect = z.infer<typeof Defect>;

export const DefectCandidate = CandidateBase.extend({
  from: z.literal("defects"),
  base: z.string(),
  messages: z.array(z.string()),
  pull: PullRequest.nullable(),
  group: z.enum(["proved", "traced"]),
  /** None for a clean change. */
  defects: z.array(Defect),
  /** For both members of a pair: the fix that the twin has, and whether this candidate is the twin. */
  twin: z.object({ fix: z.string(), folded: FoldedFix, isThis: z.boolean() }).optional(),
  /** For a clean change: the commit of the faulty one that it balances. */
  partnerOf: z.string().optional(),
  flags: z.array(z.string()),
  classifier: z.object({ model: ModelSpec, prompt: z.string() }).nullable(),
});
export type DefectCandidate = z.infer<typeof DefectCandidate>;

export async function defectTask(candidate: DefectCandidate, tools: Tools): Promise<Proved<ReviewKey>> {
  const { base, change, date, pull, group, twin, partnerOf, classifier } = candidate;
  const { options } = tools.repository;
  const located = await findingsOf(options, base, change, candidate.defects);
  // Beside a defect that a test proves, one that only blame points at is not asked for.
  const known = located.filter(({ defect }) => group === "traced" || defect.proved);
  const doubted = located.filter((entry) => !known.includes(entry)).map(({ finding }) => finding);
  const twinned = known.findIndex(({ defect }) => defect.fix === twin?.fix);
  const diff = await shownDiff(options, base, change);
  const heading = headingFor(candidate);
  const untyped = known.map(({ finding }) => finding);
  const findings = classifier ? await withTypes(untyped, classifier, tools) : untyped;
  const commit = await commitRecord(options, change, diff);
  const draft: ReviewDraft = {
    ...candidate,
    source: "escaped-defect",
    findings,
    ofDefects: { ...(doubted.length > 0 && { doubted }), ...(twin && { twinned }) },
    links: { ...(twin && { pair: change }), ...(partnerOf && { partnerOf }) },
    proposal: { ...heading, commits: [{ message: "", diff }], diff },
    proposed: { head: change },
    record: recordOf({ commits: [commit], later: [], pull }),
    tags: [findings.length > 0 ? group : `paired-with:${group}`, ...(classifier ? ["types:model-labelled"] : [])],
    flags: [...candidate.flags, ...(known.some(({ isWide }) => isWide) ? ["wide-key"] : [])],
  };
  if (twin?.isThis) return twinTask(draft, findings[twinned] as Finding, twin.folded, tools);
  const state = pull && { commit: pull.head, from: pull.commits.at(-1)?.at ?? "", until: date };
  const posted = pull && state ? postedOn(await withLinesAt(tools.repository, pull, change), state) : {};
  return makeTask({ ...draft, posted }, tools.blobs);
}

function headingFor({ subject, messages, pull, date }: DefectCandidate): { title: string; description: string } {
  const pullHeading = pull && headingOf(pull, date);
  if (pullHeading?.description) return pullHeading;
  const title = cleanText(subject);
  const message = describeChange(messages.map(withoutBotText), "")?.text ?? "";
  return { title, description: (message.startsWith(title) ? message.slice(title.length) : message).trim() };
}

/** A defect with its lines in the change. */
export interface LocatedDefect {
  defect: Defect;
  finding: Finding;
  isWide: boolean;
}

/** The defects whose lines are found in the change. Two fixes with the same words and lines, as a backport has, are one. */
export async function findingsOf(options: GitOptions, base: string, change: string, defects: Defect[]) {
  const edited = defects.length > 0 ? editedPlaces(await readDiff(options, base, change, { context: 0 })) : [];
  const located: LocatedDefect[] = [];
  for (const defect of defects.toSorted((a, b) => Number(!a.proved) - Number(!b.proved))) {
    const { fix, description, proved } = defect;
    const blamed = await blamedPlaces(options, defect.blamed, change, edited);
    const places = blamed.length > 0 ? blamed : (proved?.places ?? []);
    const isDuplicate = (other: Finding) =>
      other.raised.comment === description &&
      other.places.some((otherPlace) => places.some((place) => distance(otherPlace, place) === 0));
    if (places.length === 0 || located.some(({ finding }) => isDuplicate(finding))) continue;
    const fixDiff = (await readDiff(options, defect.base, fix)).filter(
      ({ path }) => isCode(path) && !isConventionalTest(path),
    );
    const failingTests = proved ? `\nAfter the change, these tests of the fix fail: ${listSome(proved.tests)}.` : "";
    const finding = {
      summary: `It later needed this fix: ${description}${failingTests}`,
      type: null,
      places,
      snippet: await snippetOf(places, (path) => fileText(options, change, path)),
      commit: change,
      raised: { at: defect.date, comment: description },
      mended: { commit: fix, snippet: diffSnippet(fixDiff), explanation: description },
    };
    located.push({ defect, finding, isWide: blamed.length === 0 && (proved?.isWide ?? false) });
  }
  return located;
}

async function withTypes(
  findings: Finding[],
  { model, prompt }: NonNullable<DefectCandidate["classifier"]>,
  tools: Tools,
): Promise<Finding[]> {
  const Types = z.array(z.object({ problem: z.number().int(), type: TypeCode }));
  const schema = z.object({ types: Types }).refine(({ types }) => {
    const numbers = types.map(({ problem }) => problem);
    return hasEachNumberOnce(numbers, findings.length);
  }, "Give each problem one type, by its number.");
  const question = { prompt: fill(prompt, { types: TYPE_LIST, key: showKey(findings) }) };
  const classifier = await tools.model(model);
  const { types } = await classifier.structured(question, schema);
  return findings.map((finding, index) => ({
    ...finding,
    type: types.find(({ problem }) => problem === index + 1)?.type ?? null,
  }));
}
