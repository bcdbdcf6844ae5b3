import type { Bench } from "../context/context.ts";
import { type Survey, surveyFixes } from "../kinds/fix/survey.ts";
import { readSource, type SourceOptions } from "../sources/read-source.ts";

export async function survey(bench: Bench, target: string, options: SourceOptions): Promise<Survey> {
  const { located, head, source } = await readSource(bench, target, options);
  const parts = { ecosystems: bench.parts.ecosystems(bench.cache, bench.signal), runners: bench.parts.runners };
  return surveyFixes({ ...source, repository: located.repository }, await located.repository.tree(head), parts);
}
