import { UserError } from "../domain/errors.ts";
import type { Judge } from "../domain/run.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Protocol } from "../settings/protocol.ts";
import type { Context } from "./context.ts";
import { resolveModel } from "./models.ts";
import type { ProtocolOptions } from "./protocol.ts";

export interface JudgeChoice extends ProtocolOptions {
  /** A model, or one of the kind's graders. By default no model judges. Of several judges, the report shows the first. */
  judge?: string | string[] | undefined;
  /** Further measures that the kind offers. They are shown apart from the score. */
  measures?: string[] | undefined;
}

/** The judge for each of these kinds that has one. */
export async function chooseJudges(
  context: Context,
  kinds: Kind[],
  { judge: names = [], measures = [] }: JudgeChoice,
  protocol: Protocol,
): Promise<Map<string, Judge>> {
  const [name] = [names].flat();
  const isJudgeIdle = name !== undefined && !kinds.some((kind) => kind.judge ?? assessingJudgeOf(kind));
  if (isJudgeIdle || (measures.length > 0 && !kinds.some((kind) => kind.judge))) {
    throw new UserError(
      "unused-judge",
      `${kinds[0]?.name} tasks are graded by tests, so they take no ${isJudgeIdle ? "judge" : "measure"}.`,
      isJudgeIdle ? "Leave out --judge and --measure." : "Leave out --measure.",
    );
  }
  // A grader called `model` is the one that asks the named model, so the user cannot choose it by that name.
  const isGrader = name !== "model" && kinds.some(({ graders }) => graders.some((grader) => grader.name === name));
  const model = name === undefined || isGrader ? undefined : { name, spec: await resolveModel(context, name) };
  const judges = new Map<string, Judge>();
  for (const kind of kinds) {
    const request = { model, measures, method: protocol };
    const judge = kind.judge?.(request) ?? assessingJudgeOf(kind)?.chooseJudge?.(request);
    // The copy has no undefined fields, and so equals the judge of a stored run.
    if (judge) judges.set(kind.name, JSON.parse(JSON.stringify(judge)));
  }
  return judges;
}

function assessingJudgeOf({ assessors }: Kind) {
  return assessors?.find(({ chooseJudge }) => chooseJudge);
}

/** The options once for each judge. The first judge comes last, since a report shows the judge that was used last. */
export function underEachJudge<Options extends JudgeChoice>(options: Options): Options[] {
  const names = [...new Set([options.judge ?? []].flat())];
  return names.length > 1 ? names.reverse().map((judge) => ({ ...options, judge })) : [options];
}
