import { hashData } from "../../common/hash.ts";
import { count, listSome } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import type { GivenRun, GivenSource } from "../../domain/given-run.ts";
import type { Task } from "../../domain/task.ts";
import type { PredictionFormat, Predictions } from "../../formats/predictions.ts";
import { checkIds, type GivenRequest } from "./given-request.ts";

/** A run for each model in a predictions file. `name` replaces the name of its only model. */
export async function readPredictions(
  context: Context,
  request: GivenRequest,
  file: string,
  name: string | undefined,
): Promise<GivenRun[]> {
  const { benchmark, kind, shared } = request;
  const format = context.parts.formats.find((one) => one.kind === kind.name && one.predictions)?.predictions;
  if (!format)
    throw new UserError(
      "wrong-kind",
      `No file of predictions is known for ${kind.name} tasks.`,
      "Run an agent instead.",
    );
  const models = await format.read(file, benchmark.tasks);
  if (models.length === 0) throw new UserError("bad-predictions", `${file} holds no predictions.`, "Check the file.");
  if (name && models.length > 1)
    throw new UserError("wrong-usage", `${file} holds several models' predictions.`, "Leave out --name.");
  const ids = models.flatMap(({ answers }) => [...answers.keys()]);
  checkIds(context, benchmark, file, ids);

  const relevant = models.filter(({ answers }) => benchmark.tasks.some(({ id }) => answers.has(id)));
  return relevant.map((predictions) => {
    const { model, answers, warning } = predictions;
    if (warning) context.progress({ type: "note", text: warning });
    // Another file is another run, so that no score is made of two files.
    const spec = { scaffold: "predictions", options: { content: hashData([...answers].sort()) } };
    const attempts = scoredTasks(context, request, format, predictions).map(({ id }) => ({
      taskId: id,
      number: 1,
      source: sourceOf(answers.get(id), format),
    }));
    return { run: { ...shared, agent: name ?? model, spec }, attempts };
  });
}

/** The chosen tasks, without the parts of the benchmark for which the model has neither a file nor an answer. */
function scoredTasks(
  { progress }: Context,
  { benchmark, tasks }: GivenRequest,
  format: PredictionFormat,
  { model, answers, parts = [] }: Predictions,
): Task[] {
  const partOf = (task: Task) => format.partOf?.(task);
  const answered = benchmark.tasks.filter(({ id }) => answers.has(id));
  const covered = new Set([...parts, ...answered.map(partOf)]);
  const chosenParts = new Set(tasks.flatMap((task) => partOf(task) ?? []));
  const absent = [...chosenParts].filter((part) => !covered.has(part));
  if (absent.length > 0)
    progress({ type: "note", text: `${model} has nothing for ${listSome(absent)}, which are left out of its score.` });

  const scored = tasks.filter((task) => covered.has(partOf(task)));
  const missing = scored.filter(({ id }) => !answers.has(id)).length;
  if (missing > 0) {
    const text = `${model} has no prediction for ${count(missing, "task")}, which ${format.missing}. --ids grades a part.`;
    progress({ type: "note", text });
  }
  return scored;
}

function sourceOf(answer: string | null | undefined, { holds }: PredictionFormat): GivenSource {
  if (answer === undefined) return { type: "no-prediction" };
  if (answer === null) return { type: "prediction", edits: "", reply: "", ending: "failed" };
  if (holds === "edits") return { type: "prediction", edits: answer, reply: "", ending: "finished" };
  return { type: "prediction", edits: "", reply: answer, ending: "finished" };
}
