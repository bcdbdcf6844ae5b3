import { z } from "zod";
import { listSome } from "../../../../common/words.ts";
import { ModelSpec } from "../../../../domain/model.ts";
import { isCode } from "../../../../repository/code/normalize.ts";
import { editsIn, lineAfter } from "../../../../repository/diffs/hunks.ts";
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
import { diffSnippet, distance, editedPlaces, type Line, placesOf, snippetOf } from "../../places.ts";
import { showKey } from "../../show.ts";
import { TYPE_LIST, TypeCode } from "../../types.ts";
import { CandidateBase, makeTask } from "../make-task.ts";
import { postedOn, withLinesAt } from "../posted.ts";
import { commitRecord, recordOf } from "../provenance.ts";
import { headingOf } from "../pull-text.ts";
import { shownDiff } from "../shown-diff.ts";
import { Suspect } from "../trace-fixes.ts";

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
  flags: z.array(z.string()),
  classifier: z.object({ model: ModelSpec, prompt: z.string() }).nullable(),
});
export type DefectCandidate = z.infer<typeof DefectCandidate>;

export async function defectTask(candidate: DefectCandidate, tools: Tools): Promise<Proved<ReviewKey>> {
  const { base, change, subject, date, pull, group, classifier } = candidate;
  const { options } = tools.repository;
  const located = await findingsOf(options, base, change, candidate.defects);
  const untyped = located.map(({ finding }) => finding);
  const findings = classifier ? await withTypes(untyped, classifier, tools) : untyped;
  const diff = await shownDiff(options, base, change);
  const title = cleanText(subject);
  const message = describeChange(candidate.messages.map(withoutBotText), "")?.text ?? "";
  const pullHeading = pull && headingOf(pull, date);
  const heading = pullHeading?.description
    ? pullHeading
    : { title, description: (message.startsWith(title) ? message.slice(title.length) : message).trim() };
  return makeTask(
    {
      ...candidate,
      source: "escaped-defect",
      findings,
      proposal: { ...heading, commits: [{ message: "", diff }], diff },
      proposed: { head: change },
      record: recordOf({ commits: [await commitRecord(options, change, diff)], later: [], pull }),
      tags: [findings.length > 0 ? group : `paired-with:${group}`, ...(classifier ? ["types:model-labelled"] : [])],
      flags: [...candidate.flags, ...(located.some(({ isWide }) => isWide) ? ["wide-key"] : [])],
      posted: pull
        ? postedOn(await withLinesAt(tools.repository, pull, change), {
            commit: pull.head,
            from: pull.commits.at(-1)?.at ?? "",
            until: date,
          })
        : {},
    },
    tools.blobs,
  );
}

/** The defects whose lines are found in the change. Two fixes with the same words and lines, as a backport has, are one. */
export async function findingsOf(options: GitOptions, base: string, change: string, defects: Defect[]) {
  const edited = defects.length > 0 ? editedPlaces(await readDiff(options, base, change, { context: 0 })) : [];
  const located: { defect: Defect; finding: Finding; isWide: boolean }[] = [];
  for (const defect of defects.toSorted((a, b) => Number(!a.proved) - Number(!b.proved))) {
    const { fix, description, proved } = defect;
    const lines = (await Promise.all(defect.blamed.map((suspect) => linesAt(options, suspect, change)))).flat();
    const blamed = placesOf(lines).filter((place) => edited.some((edit) => distance(edit, place) === 0));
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

/** Where the lines that one of a change's commits wrote stand once it has landed. */
async function linesAt(
  options: GitOptions,
  { commit, lines }: z.infer<typeof Suspect>,
  change: string,
): Promise<Line[]> {
  const files = commit === change ? [] : await readDiff(options, commit, change, { context: 0 });
  return lines.map(({ path, line }) => {
    const file = files.find(({ oldPath }) => oldPath === path);
    return file ? { path: file.path, line: lineAfter(editsIn(file.hunks), line).line } : { path, line };
  });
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
