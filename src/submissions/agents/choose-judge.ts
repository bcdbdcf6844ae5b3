import type { Context } from "../../context/context.ts";
import { resolveModel } from "../../context/models.ts";
import type { ProtocolOptions } from "../../context/protocol.ts";
import { UserError } from "../../domain/errors.ts";
import type { Judge } from "../../domain/run.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { Protocol } from "../../settings/protocol.ts";

export interface JudgeChoice extends ProtocolOptions {
  /** A model. The default is `location` for reviews, and `overlap` for answers. Of several, the first is the report's. */
  judge?: string | string[] | undefined;
  /** Further measures, shown apart from the score: `bleu`, `rating`, `causes`. */
  measures?: string[] | undefined;
}

/** The judge for each of these kinds that has one. */
export async function chooseJudges(
  context: Context,
  kinds: Kind[],
  { judge: given = [], measures = [] }: JudgeChoice,
  method: Protocol,
): Promise<Map<string, Judge>> {
  const [name] = [given].flat();
  if ((name !== undefined || measures.length > 0) && !kinds.some((kind) => kind.judge)) {
    throw new UserError(
      "unused-judge",
      `Tests decide on ${kinds[0]?.name} tasks, so they take no judge.`,
      "Leave out --judge and --measure.",
    );
  }
  const isModel =
    name !== undefined &&
    !kinds.some(({ graders }) => graders.some((grader) => grader.name === name && name !== "model"));
  const model = isModel ? { name, spec: await resolveModel(context, name) } : undefined;
  const plain = (judge: Judge): Judge => JSON.parse(JSON.stringify(judge));
  return new Map(
    kinds.flatMap((kind) => (kind.judge ? [[kind.name, plain(kind.judge({ model, measures, method }))] as const] : [])),
  );
}

/** The options once for each judge, in the order in which to use them: the report goes by the judge that was used last. */
export function underEachJudge<Options extends JudgeChoice>(options: Options): Options[] {
  const names = [...new Set([options.judge ?? []].flat())];
  return names.length > 1 ? names.reverse().map((judge) => ({ ...options, judge })) : [options];
}
