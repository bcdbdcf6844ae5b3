import type { Context } from "../../context/context.ts";
import type { Block } from "../../domain/block.ts";
import { modelName } from "../../domain/model.ts";
import { type Run, withDrafters } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import { submissionBlocks } from "../present-task.ts";
import type { StoredRun } from "../stored-runs.ts";
import { Anonymizer } from "./anonymize.ts";

/** A shorter name would be found in any text. */
const SHORTEST_NAME = 3;

/** Returns a function that presents a submission of one of `runs` without anything that identifies its agent. */
export function blindPresenter(
  context: Context,
  kind: Kind,
  runs: StoredRun[],
): (task: Task, submission: unknown) => Promise<Block[]> {
  const { blobs } = context.store;
  const names = identifyingNames(runs);
  const withText = async (block: Block): Promise<Block> =>
    "blob" in block && block.blob ? { ...block, text: `${await blobs.get(block.blob)}` } : block;
  return async (task, submission) => {
    const gold = kind.controls(kind.schemas.key.parse(task.key)).gold;
    const anonymizer = new Anonymizer(names, `${task.brief.prompt}\n${await kind.presentSubmission(gold, blobs)}`);
    const blocks = await Promise.all((await submissionBlocks(context, kind, task, submission)).map(withText));
    return blocks.map((block) => anonymizer.block(block));
  };
}

/** The names of the runs' agents and models. A plain word that other agents write too, such as `fast`, tells nothing. */
function identifyingNames(runs: StoredRun[]): string[] {
  const names = new Set(runs.flatMap(({ run }) => namesOf(run)));
  return [...names].filter((name) => {
    if (!/^[a-z]+$/.test(name)) return true;
    const word = new RegExp(`\\b${name}\\b`, "i");
    const others = runs.filter(({ run }) => !namesOf(run).includes(name));
    return !others.some(({ attempts }) => attempts.some(({ work }) => word.test(JSON.stringify(work?.submission))));
  });
}

function namesOf({ agent, spec }: Run): string[] {
  const parts = withDrafters(spec).flatMap(({ scaffold, model, options }) => [
    // Our own scaffolds have names such as `search` and `loop`, and sign nothing.
    scaffold.includes("-") ? scaffold : "",
    ...(model ? [modelName(model), model.id, model.id.split("/").at(-1) ?? ""] : []),
    typeof options.login === "string" ? options.login : "",
  ]);
  const names = agent === spec.scaffold ? parts : [agent, ...parts];
  return names.filter((name) => name.length >= SHORTEST_NAME).map((name) => name.toLowerCase());
}
