import { groupBy } from "../../common/memo.ts";
import { count, dollars, shellWord, tally } from "../../common/words.ts";
import { variantText } from "../../domain/benchmark.ts";
import { installsOf } from "../../domain/environment.ts";
import type { Built, TaskDetail, TaskList } from "../../index.ts";
import { usageText } from "../../report/outline/costs.ts";
import { columnsText, tableText } from "../../report/text.ts";
import { oneLine, paragraphs } from "./text.ts";

/** What a build came to. */
export function yieldText({ name, kind, hash, variant, candidates, tasks, dropped, tables }: TaskList): string {
  const seen = tasks.length + dropped.length;
  const of = seen < candidates ? `the latest ${seen} of ${count(candidates, "candidate")}` : count(seen, "candidate");
  const sorts = tally(
    tasks.flatMap(({ tags }) =>
      tags.some((tag) => tag.startsWith("source:")) ? tags.filter((tag) => SORTS.test(tag)).join(", ") : [],
    ),
  );
  return [
    `${name} (${hash.slice(0, 12)}): ${count(tasks.length, "task")} from ${variant ? `the ${variant.instances} of the set ${variantText(variant)}` : of}.`,
    columnsText(sorts.sort(([a], [b]) => b.localeCompare(a)).map(([sort, number]) => [number, sort])),
    droppedText(dropped),
    ...tables.map(tableText),
    candidates === 0 &&
      kind !== "qa" &&
      "No change in that range is a candidate. Widen --since, leave out --strict, or ask `repotrial survey` why.",
  ]
    .filter(Boolean)
    .join("\n");
}

const SORTS = /^(faulty|clean|proved|traced|source:.*|exact:.*|what|why|where|how)$/;

/** The losses to the environment come first, by what would cure them. */
function droppedText(dropped: TaskList["dropped"]): string {
  if (dropped.length === 0) return "";
  const groups = [...groupBy(dropped, ({ cause, reason, cure }) => `${cause} ${reason} ${cure}`).values()].sort(
    (a, b) => b.length - a.length,
  );
  const rowsOf = (wanted: string) =>
    groups.flatMap((group) => {
      const { cause, reason, message, cure } = group[0] as TaskList["dropped"][number];
      return cause === wanted
        ? [[group.length, reason, oneLine(message, 140)], ...(cure ? [["", "", `→ ${cure}`]] : [])]
        : [];
    });
  const lost = dropped.filter(({ cause }) => cause === "environment").length;
  return `Dropped ${dropped.length}, ${lost} of them lost to the environment:\n${columnsText([...rowsOf("environment"), ...rowsOf("change")])}`;
}

export function builtText(built: Built): string {
  const { plan, spending, candidates, dropped } = built;
  if (plan) {
    const cost = plan.cost === null ? "whose cost is unknown" : `for a guessed ${dollars(plan.cost)}`;
    const calls = plan.calls > 0 ? ` That takes up to ${count(plan.calls, "call")} to a model, ${cost}.` : "";
    const heading = `A dry run: no model was called and no test was run. Of ${count(candidates, "candidate")}, ${plan.candidates} would be proved.${calls}`;
    return paragraphs(heading, droppedText(dropped));
  }
  const stop = spending?.stopped
    ? " The budget ended the build. The same command goes on from here, and spends up to its budget again."
    : "";
  return paragraphs(
    yieldText(built),
    spending &&
      (spending.spent === null
        ? "The model's price is unknown, and so is what this cost."
        : `This command spent ${dollars(spending.spent)}.${stop}`),
  );
}

export function taskListText(list: TaskList): string {
  const tasks = list.tasks.map(({ id, date, title, tags, flags }) => [
    id,
    ...(list.kind === "qa" ? [] : [date.slice(0, 10)]),
    ...tags.filter(
      (tag) => /^(proved|traced|clean)$/.test(tag) || (tag === "faulty" && !tags.includes("source:escaped-defect")),
    ),
    oneLine(title, list.kind === "qa" ? 110 : 70),
    flags.join(", "),
  ]);
  const dropped = list.dropped.map(({ change, reason, subject }) => [
    change.slice(0, 10),
    reason,
    oneLine(subject, 70),
  ]);
  return paragraphs(
    tasks.length > 0 && `Tasks\n${columnsText(tasks)}`,
    dropped.length > 0 && `Dropped\n${columnsText(dropped)}`,
    yieldText(list),
    `\`repotrial tasks ${shellWord(list.name)} ID_OR_COMMIT\` shows one in full.`,
  );
}

export function taskDetailText({ tasks, dropped }: TaskDetail, withLogs: boolean): string {
  const section = (title: string, text: string) => text.trim() !== "" && `== ${title}\n${text.trimEnd()}`;
  const taskTexts = tasks.flatMap((task) => {
    const installs = task.environment ? installsOf(task.environment) : [];
    const facts = [
      ["change", task.change],
      ["base", task.base],
      ...(Date.parse(task.date) > 0 ? [["date", task.date]] : []),
      ["tags", task.tags.join(", ")],
      ...(task.flags.length > 0 ? [["flags", task.flags.join(", ")]] : []),
      ...installs.flatMap(({ recipe: { ecosystem, toolchain, root, packages, commit }, build }) => [
        [
          "environment",
          `${ecosystem} ${toolchain}${root ? ` in ${root}` : ""}, ${count(packages.length, "package")} from ${commit.slice(0, 10)}`,
        ],
        ...(build ? [["build", build]] : []),
      ]),
    ];
    const attempts = task.attempts.flatMap((attempt) => {
      const missed = attempt.checks.filter(({ result }) => result !== "met").slice(0, 10);
      const lines = [
        attempt.reason,
        attempt.usage.length > 0 && usageText(attempt),
        attempt.message,
        attempt.ending?.detail,
        ...attempt.notes,
        ...attempt.marks.map(({ name, evidence }) => `Marked ${name}: ${evidence}`),
        ...missed.map(({ label, reason }) => `  ${oneLine(label, 200)}: ${oneLine(reason, 160)}`),
      ];
      return [
        section(
          `Attempt ${attempt.attempt} of ${attempt.agent}${attempt.judge ? `, judged by ${attempt.judge}` : ""}`,
          lines.filter(Boolean).join("\n"),
        ),
        ...(withLogs
          ? [
              section("Its transcript", attempt.transcript),
              section("Its submission", attempt.submission),
              section("Its test log", attempt.log),
            ]
          : []),
      ];
    });
    return [
      `${task.id}\n${columnsText(facts)}`,
      section("Brief", task.prompt),
      section("The brief before it was edited", task.originalPrompt ?? ""),
      ...task.evidence.map(({ name, model, evidence }) =>
        section(`Flag ${name}${model ? `, labelled by ${model}` : ""}`, evidence),
      ),
      ...Object.entries(task.shown).map(([title, text]) => section(title, text)),
      ...attempts,
      ...(withLogs
        ? task.unfinished.map((one) =>
            section(
              `An unfinished start of attempt ${one.attempt} of ${one.agent}, at ${one.events[0]?.at}`,
              one.transcript,
            ),
          )
        : []),
    ];
  });
  const droppedTexts = dropped.flatMap((one) => [
    `${one.change} ${one.subject}\nDropped (${one.reason}): ${one.message}${one.cure ? `\n${one.cure}` : ""}`,
    section("Log", one.log),
  ]);
  return paragraphs(...taskTexts, ...droppedTexts);
}

/** A build that got no task, for a cause that may pass, is work that could not be done. */
export function exitStatusOfBuild(lists: TaskList[]): number {
  return lists.every(({ tasks }) => tasks.length === 0) &&
    lists.some(({ dropped }) => dropped.some(({ retry }) => retry))
    ? 1
    : 0;
}
