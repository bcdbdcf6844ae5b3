import { z } from "zod";
import { Label } from "../../domain/label.ts";
import { Moment } from "../../formats/row-dates.ts";

const HASH = "[0-9a-f]{64}";

/** What the subject and the value of each sort of label look like. */
const SHAPES: Record<Label["sort"], [subject: RegExp, value: RegExp, expected: string]> = {
  task: [/^$/, /^(accept|reject)$/, "accept or reject"],
  edit: [/^$/, /\S/, "a brief"],
  ruling: [new RegExp(`^${HASH} \\S+$`), /^/, "one of the ruling's choices"],
  finding: [/\S/, /^(accept|reject)$/, "accept or reject"],
  score: [new RegExp(`^${HASH}$`), /^(0(\.\d+)?|1(\.0+)?)$/, "a number from 0 to 1"],
  preference: [new RegExp(`^${HASH} ${HASH}$`), /^(first|second|tie)$/, "first, second or tie"],
  undo: [new RegExp(`^${HASH}$`), /^$/, "nothing"],
};

const SUBJECT_PROBLEMS: Partial<Record<Label["sort"], string>> = { finding: "it is empty", undo: "it names no label" };
const NEED_NO_REASON: Label["sort"][] = ["score", "preference", "undo"];

export const CheckedLabel = Label.extend({
  person: z.string().trim().min(1, "give a name").max(100),
  reason: z.string().trim().max(10_000),
  value: z.string().max(200_000),
  // One spelling, so that a label is known again after another program has rewritten the file.
  at: Moment.transform((moment) => new Date(moment).toISOString()).pipe(Label.shape.at),
}).check(({ value: { sort, subject, value, reason, isModel }, issues }) => {
  const [subjects, values, expected] = SHAPES[sort];
  const problem = (field: string, message: string) =>
    issues.push({ code: "custom", input: value, path: [field], message });
  if (!subjects.test(subject)) problem("subject", SUBJECT_PROBLEMS[sort] ?? "it names no submission");
  if (!values.test(value)) problem("value", `expected ${expected}`);
  if (reason === "" && !NEED_NO_REASON.includes(sort)) problem("reason", "say why");
  if (isModel && sort !== "edit") problem("isModel", "only an edit can be a model's");
});
