import { checkName } from "../benchmarks/save-benchmark.ts";
import { openLedger } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { checkModel, checkPrice, resolveModel } from "../context/models.ts";
import { parseSince } from "../context/parse-dates.ts";
import { type ProtocolOptions, protocolOf } from "../context/protocol.ts";
import { UserError } from "../domain/errors.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { SourceChoice } from "../kinds/building.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Ledger } from "../models/ledger.ts";
import type { Protocol } from "../settings/protocol.ts";
import { chooseKind, namedSources, type SourceChoiceOptions } from "./choose-sources.ts";
import type { SourceOptions } from "./read-source.ts";

export interface BuildOptions extends SourceOptions, SourceChoiceOptions, ProtocolOptions {
  /** The default is the kind's name. */
  name?: string | undefined;
  /** Stop at this many tasks, newest first. */
  limit?: number | undefined;
  /** Look at no more than this many candidates, newest first. */
  candidates?: number | undefined;
  since?: string | undefined;
  /** US dollars that the model may cost. */
  budget?: number | undefined;
  /** Only find the candidates: call no model, run no test, and save no benchmark. */
  dryRun?: boolean | undefined;
  /** Prove again the candidates that an earlier build dropped, for example after installing what their tests need. */
  retry?: boolean | undefined;
  jobs?: number | undefined;
  /** Where there is no sandbox: let the model run commands, and install a repository that is given by its URL. */
  unsandboxed?: boolean | undefined;
  /** @internal A first look, which never takes the place of a benchmark that was built in full. */
  sample?: boolean | undefined;
}

/** A build's options, with what they name looked up. */
export interface BuildRequest {
  options: BuildOptions;
  kind: Kind;
  name: string;
  /** No task may be older, in milliseconds since 1970. */
  since: number;
  /** Empty if the user named none. */
  sources: SourceChoice[];
  method: Protocol;
  model: ModelSpec | undefined;
  ledger: Ledger;
}

/** Refuses options that cannot work, before the repository is read. */
export async function readBuildRequest(context: Context, options: BuildOptions): Promise<BuildRequest> {
  const { kinds } = context.parts;
  const kind = chooseKind(kinds, options);
  const name = checkName(options.name ?? kind.name);
  const since = options.since === undefined ? Number.NEGATIVE_INFINITY : parseSince(options.since);
  const sources = namedSources(kind, kinds, options);
  const method = await protocolOf(context, options);
  const ledger = openLedger(options.budget);
  const model = options.model === undefined ? undefined : await resolveModel(context, options.model);

  if (!model && !options.dryRun && sources.some(({ needs }) => needs.includes("model")))
    throw new UserError("no-model", "That source needs a model.", "Name one with --model.");
  // With a queue, the workers hold the model's key.
  if (model && !options.dryRun && !context.queue) checkModel(context, model);
  if (model && ledger.isLimited) await checkPrice(context, model);
  return { options, kind, name, since, sources, method, model, ledger };
}
