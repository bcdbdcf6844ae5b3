import { existsSync } from "node:fs";
import { basename, dirname, join, parse, resolve } from "node:path";
import { z } from "zod";
import { isoDate } from "../../common/dates.ts";
import { UserError } from "../../domain/errors.ts";
import type { QaKey } from "../../kinds/qa/key.ts";
import { makeTask } from "../../kinds/qa/make-task.ts";
import { CATEGORIES, categoryOf, INTENTS, intentNamed } from "../../kinds/qa/taxonomy.ts";
import { readTextFile } from "../../system/read-text-file.ts";
import { withoutUserInfo } from "../../system/redact.ts";
import type { ImportContext, Importer } from "../importer.ts";
import { checkRow } from "../json-rows.ts";
import { OFFICIAL_REPOSITORIES } from "./official.ts";

export const PINS = "repo_commit.txt";

const said = z.string().nullish();
const Question = z
  .object({
    question: z.string().regex(/\S/, "it is empty"),
    answer: said,
    ground_truth: said,
    category_type: said,
    category: said,
  })
  .refine(
    ({ answer, ground_truth }) => (answer ?? "").trim() || (ground_truth ?? "").trim(),
    "it has no answer and no ground_truth",
  );

/** The name of the repository that a file of questions, answers or scores is for. */
export function repositoryOfFile(file: string): string {
  return parse(file).name.replace(/_(answers?|scores?|categorized|questions)$/i, "");
}

export const sweQa: Importer = {
  official: OFFICIAL_REPOSITORIES.map(({ file }) => file),
  identifyingFields: ["question"],
  subfolders: ["Benchmark", "reference", "questions"],
  open(file, context) {
    const name = repositoryOfFile(file);
    let pin: ReturnType<typeof pinOf> | undefined;
    let rows = 0;
    return (row) => {
      const id = `${name}-${rows++}`;
      async function read() {
        const { question, answer, ground_truth, ...labels } = checkRow(Question, row, file, context.complaint);
        pin ??= pinOf(file, name, context, !answer);
        const { repository, location, commit } = await pin;
        const intent = intentNamed(INTENTS, labels.category ?? "");
        const key: QaKey = {
          question,
          answer: (answer?.trim() ? answer : ground_truth) as string,
          source: "swe-qa",
          repository,
          facts: [],
          group: OFFICIAL_REPOSITORIES.find((one) => one.repository === repository)?.group,
          category:
            CATEGORIES.find((one) => one === labels.category_type?.toLowerCase()) ??
            intent?.category ??
            categoryOf(question),
          intent: intent?.name ?? null,
        };
        // The commit's date is not known without a clone.
        return { repository, location, task: makeTask({ id, commit, date: isoDate(0) }, key, context.method) };
      }
      return { id, read };
    };
  },
};

/** From the list of commits beside the file or above it, else the official one, else where the user's clone is. */
async function pinOf(file: string, name: string, { userClone, note, complaint }: ImportContext, isOld: boolean) {
  const list = [dirname(file), join(dirname(file), "..")].map((folder) => join(folder, PINS)).find(existsSync);
  for (const [at, line] of (list ? await readTextFile(list, 1) : "").split(/\r\n?|\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const [, place, commit] = /^\s*(.*?\S)\s+([0-9a-f]{7,64})\s*$/i.exec(line) ?? [];
    if (!place || !commit)
      throw new UserError(
        complaint.code,
        `${list}, line ${at + 1}: this is not an address and a commit.`,
        "Write one repository a line: its URL, a space, and a hash.",
      );
    const bare = place.replace(/(\/?\.git)?\/*$/, "");
    if (basename(bare).toLowerCase() !== name.toLowerCase()) continue;
    const onGitHub = /^(?:https?:\/\/|git@)github\.com[/:]([\w.-]+\/[\w.-]+)$/.exec(bare)?.[1];
    const location = /^[\w+]+:\/\/|^[\w.-]+@/.test(place)
      ? withoutUserInfo(place)
      : resolve(dirname(list as string), place);
    return { repository: onGitHub ?? name, location: onGitHub ? undefined : location, commit: commit.toLowerCase() };
  }
  const official = OFFICIAL_REPOSITORIES.find((one) => one.name === name.toLowerCase());
  if (official && isOld)
    note(
      `Rows of the older format are taken to be about today's pinned commits. A ${PINS} beside them can name others.`,
    );
  const own =
    official ?? (await userClone(name).then((clone) => clone && { repository: clone.name, commit: clone.commit }));
  if (own) return { repository: own.repository, location: undefined, commit: own.commit };
  const next = `Name the file after its repository. For one that is not SWE-QA's, put a ${PINS} beside it, or give --repo ${name}=PATH.`;
  throw new UserError(complaint.code, `It is not known which repository and commit ${file} is about.`, next);
}
