import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import type { GivenRun } from "../../domain/given-run.ts";
import { checkIds, type GivenRequest } from "./given-request.ts";

/** The runs in the files of another harness that has already graded them. `option` is the one that named `path`. */
export async function readGraded(
  context: Context,
  { benchmark, kind, tasks, shared, protocol }: GivenRequest,
  option: "evaluation" | "logs",
  path: string,
  name: string | undefined,
): Promise<GivenRun[]> {
  const capable = context.parts.formats.filter((format) => format[option]);
  // A format of another kind refuses the benchmark, and says what its files are for.
  const format = capable.find((one) => one.kind === kind.name) ?? capable[0];
  const reader = format?.[option];
  if (!reader) throw new UserError("wrong-usage", `No format reads --${option}.`, "Give --predictions.");

  const runs = await reader.findRuns(path, {
    benchmark,
    tasks,
    name,
    paper: protocol.paper,
    checkIds: (ids) => checkIds(context, benchmark, path, ids),
    note: (text) => context.progress({ type: "note", text }),
  });
  return runs.map(({ run, content, records }) => ({
    run: { ...shared, ...run, spec: { scaffold: reader.name, options: { content } } },
    attempts: tasks
      .filter(({ id }) => records.has(id))
      .map(({ id }) => ({
        taskId: id,
        number: 1,
        source: { type: "graded-elsewhere", format: reader.name, record: records.get(id) },
      })),
  }));
}
