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

const optionalText = z.string().nullish();
const Question = z
  .object({
    question: z.string().regex(/\S/, "it is empty"),
    answer: optionalText,
    ground_truth: optionalText,
    category_type: optionalText,
    category: optionalText,
  })
  .refine(
    ({ answer, ground_truth }) => (answer ?? "").trim() || (ground_truth ?? "").trim(),
    "it has no answer and no ground_truth",
  );

/** The name of the repository that a file of questions, answers or scores is for. */
export function repositoryOfFile(file: string): string {
  return parse(file).name.replace(/_(answers?|scores?|categorized|questions)$/i, "");
}

export const sweQaImporter: Importer = {
  official: OFFICIAL_REPOSITORIES.map(({ file }) => file),
  identifyingFields: ["question"],
  subfolders: ["Benchmark", "reference", "questions"],
  open(file, context) {
    const name = repositoryOfFile(file);
    let pin: Promise<Pin> | undefined;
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

/** The repository and the commit that a file of questions is about. */
interface Pin {
  repository: string;
  location?: string;
  commit: string;
}

/** Looks in the list of commits beside the file or above it, then among the official repositories, then at the user's clone. */
async function pinOf(file: string, name: string, context: ImportContext, isOldFormat: boolean): Promise<Pin> {
  const list = [dirname(file), join(dirname(file), "..")].map((folder) => join(folder, PINS)).find(existsSync);
  const listed = list && (await listedPin(list, name, context));
  if (listed) return listed;

  const official = OFFICIAL_REPOSITORIES.find((one) => one.name === name.toLowerCase());
  if (official && isOldFormat)
    context.note(
      `Rows of the older format are taken to be about today's pinned commits. A ${PINS} beside them can name others.`,
    );
  if (official) return { repository: official.repository, commit: official.commit };

  const clone = await context.userClone(name);
  if (clone) return { repository: clone.name, commit: clone.commit };
  const next = `Name the file after its repository. For one that is not SWE-QA's, put a ${PINS} beside it, or give --repo ${name}=PATH.`;
  throw new UserError(context.complaint.code, `It is not known which repository and commit ${file} is about.`, next);
}

async function listedPin(list: string, name: string, { complaint }: ImportContext): Promise<Pin | undefined> {
  const lines = (await readTextFile(list, 1)).split(/\r\n?|\n/);
  for (const [index, line] of lines.entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const [, address, hash] = /^\s*(.*?\S)\s+([0-9a-f]{7,64})\s*$/i.exec(line) ?? [];
    if (!address || !hash)
      throw new UserError(
        complaint.code,
        `${list}, line ${index + 1}: this is not an address and a commit.`,
        "Write one repository a line: its URL, a space, and a hash.",
      );
    const bare = address.replace(/(\/?\.git)?\/*$/, "");
    if (basename(bare).toLowerCase() !== name.toLowerCase()) continue;
    const commit = hash.toLowerCase();
    const onGitHub = /^(?:https?:\/\/|git@)github\.com[/:]([\w.-]+\/[\w.-]+)$/.exec(bare)?.[1];
    if (onGitHub) return { repository: onGitHub, commit };
    const isUrl = /^[\w+]+:\/\/|^[\w.-]+@/.test(address);
    return { repository: name, location: isUrl ? withoutUserInfo(address) : resolve(dirname(list), address), commit };
  }
  return undefined;
}
