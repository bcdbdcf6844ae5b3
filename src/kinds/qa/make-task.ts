import { firstLine } from "../../common/lines.ts";
import { fill, promptOf } from "../../settings/prompts.ts";
import type { Protocol } from "../../settings/protocol.ts";
import type { Proved } from "../kind.ts";
import type { QaKey } from "./key.ts";

export interface TaskOrigin {
  id: string;
  commit: string;
  date: string;
}

function listPromptOf({ sort, wanted, result }: NonNullable<QaKey["exact"]>): string {
  if (result) return "qa/list-outcome";
  if (sort === "flow") return "qa/list-flow";
  return wanted.some(({ isDefinition }) => isDefinition) ? "qa/list-place" : "qa/list";
}

/** The instruction on length is in the brief, so that every agent gets the same. */
export function makeTask(
  { id, commit, date }: TaskOrigin,
  bare: QaKey,
  method: Protocol,
  flags: string[] = [],
): Proved<QaKey> {
  const question = bare.question.trim();
  const key = bare.exact
    ? { ...bare, question: `${question}\n\n${promptOf(method, listPromptOf(bare.exact)).trim()}` }
    : bare;
  const { source, category, intent, exact, needs, repository, group } = key;
  const prompt = fill(promptOf(method, "qa/brief"), { repository, question: key.question.trim() }).trim();
  const tags = [
    `source:${source === "model" ? "model-written" : source}`,
    key.isDrafted && "model-answered",
    (source === "model" || key.isDrafted) && "model-reviewed",
    exact && `exact:${exact.sort}`,
    category,
    intent && `intent:${intent}`,
    needs && needs.files.length > 1 && "cross-file",
    source === "swe-qa" && `repository:${repository}`,
    group && `set:${group}`,
  ];
  return {
    id,
    change: commit,
    base: commit,
    date,
    title: firstLine(question),
    brief: { prompt, question },
    tags: tags.filter((tag) => typeof tag === "string"),
    flags,
    environment: null,
    grader: exact ? "overlap" : "model",
    key,
  };
}
