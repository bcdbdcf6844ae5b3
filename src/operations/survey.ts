import type { Context } from "../context/context.ts";
import { type Survey, surveyFixes } from "../kinds/fix/survey.ts";
import { readSource, type SourceOptions } from "../sources/read-source.ts";

export async function survey(context: Context, target: string, options: SourceOptions): Promise<Survey> {
  const { located, head, source } = await readSource(context, target, options);
  const parts = { ecosystems: context.parts.ecosystems(context.cache, context.signal), runners: context.parts.runners };
  return surveyFixes({ ...source, repository: located.repository }, await located.repository.tree(head), parts);
}
