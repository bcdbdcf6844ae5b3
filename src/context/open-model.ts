import type { z } from "zod";
import type { ModelSpec } from "../domain/model.ts";
import { mergeUsage, type Usage } from "../domain/usage.ts";
import { Meter } from "../models/meter.ts";
import type { Question } from "../models/model.ts";
import { Secrets } from "../system/secrets.ts";
import { openLedger } from "./budget.ts";
import { usingCache } from "./cache-lock.ts";
import type { Context } from "./context.ts";
import { checkModel, openModels } from "./models.ts";
import { sandboxOf } from "./sandbox-config.ts";

export interface ModelOptions {
  /** US dollars for all the calls that are made through it. */
  budget?: number | undefined;
}

export interface AskOptions {
  /** Each number gets a reply of its own, which is cached. The default is 1. */
  sample?: number | undefined;
}

/** A model to call directly, with the retries, the cache, the prices and the budget that a run has. */
export interface OpenedModel {
  spec: ModelSpec;
  /** What was paid for so far. */
  usage(): Usage[];
  text(question: Question, options?: AskOptions): Promise<string>;
  structured<Value>(question: Question, schema: z.ZodType<Value>, options?: AskOptions): Promise<Value>;
  embed(texts: string[]): Promise<number[][]>;
}

export function openSpec(context: Context, spec: ModelSpec, { budget }: ModelOptions): OpenedModel {
  checkModel(context, spec);
  const ledger = openLedger(budget);
  const models = openModels(context, async () => (await sandboxOf(context, [])).sandbox);
  const paid: Usage[] = [];
  const open = ({ sample = 1 }: AskOptions = {}) => {
    const meter = new Meter(ledger, (event) => {
      if (event.type === "usage" && event.fate !== "replayed") paid.push(event.usage);
    });
    const signal = AbortSignal.any(context.signal ? [context.signal] : []);
    return models.open(spec, { meter, sample, fresh: false, secrets: new Secrets(), signal });
  };
  return {
    spec,
    usage: () => mergeUsage(paid),
    text: (question, options) => usingCache(context, async () => (await open(options)).text(question)),
    structured: (question, schema, options) =>
      usingCache(context, async () => (await open(options)).structured(question, schema)),
    embed: (texts) => usingCache(context, async () => (await open()).embed(texts)),
  };
}
