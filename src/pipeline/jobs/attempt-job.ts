import { z } from "zod";
import { Killed } from "../../agents/hosting/kills.ts";
import { denseOf, retrievalOf } from "../../agents/searching.ts";
import { Hash } from "../../common/hash.ts";
import { Work } from "../../domain/attempt.ts";
import { Fault } from "../../domain/errors.ts";
import type { ModelSpec } from "../../domain/model.ts";
import { named } from "../../domain/named.ts";
import { AgentSpec, Isolation, Limits } from "../../domain/run.ts";
import { Instructions, Task } from "../../domain/task.ts";
import { type Emit, type TimedEvent, writeTranscript } from "../../domain/transcript.ts";
import { keysInUse } from "../../models/access.ts";
import { Meter } from "../../models/meter.ts";
import { embedFiles } from "../../repository/code/search/dense.ts";
import { holdsWork } from "../../repository/trees/holds-work.ts";
import { Secrets } from "../../system/secrets.ts";
import { openAgentSession } from "./agent-session.ts";
import { EventSaver } from "./event-saver.ts";
import type { Job, JobChannel, JobContext } from "./job.ts";
import { collectWithoutSecrets } from "./original-submission.ts";

/** The task's key is left out: the agent cannot see it, and a changed key costs a new grade but no new attempt. */
export const PublicTask = Task.pick({
  id: true,
  kind: true,
  repository: true,
  base: true,
  basePatch: true,
  brief: true,
  proposal: true,
  environment: true,
});

const Input = z.object({
  task: PublicTask,
  instructions: Instructions,
  agent: AgentSpec,
  /** The submissions of its drafters. */
  drafts: z.array(z.unknown()).optional(),
  /** The blob of the key that an oracle is shown. */
  revealed: Hash.optional(),
  number: z.number(),
  isolation: Isolation,
  limits: Limits,
});
export type AttemptInput = z.infer<typeof Input>;

/** Runs one agent on one task, and collects its submission. An agent that is killed from outside gets one more try. */
export const attemptJob: Job<AttemptInput, Work> = {
  name: "attempt",
  input: Input,
  result: Work,
  agentOf: ({ agent }) => agent,
  async handle(input, context, channel) {
    try {
      return await runAgent(input, context, channel, undefined);
    } catch (error) {
      if (!(error instanceof Killed)) throw error;
      return runAgent(input, context, channel, error.signal);
    }
  },
};

/** `earlierKill` is the signal that ended the try before this one. */
async function runAgent(
  { task, instructions, agent: spec, drafts = [], revealed, number, isolation, limits }: AttemptInput,
  context: JobContext,
  channel: JobChannel,
  earlierKill: NodeJS.Signals | undefined,
): Promise<Work> {
  const kind = named(context.kinds, task.kind, "kind");
  const report = (text: string) => channel.emit({ type: "activity", text });
  report("setting up");
  const tools = await context.tools({ repository: task.repository, isolation, limits }, report);
  const { blobs } = tools;
  const scaffold = named(context.scaffolds, spec.scaffold, "agent");
  await using session = await openAgentSession(task, scaffold, spec, tools, {
    isReadOnly: kind.isReadOnly,
    earlierKill,
  });

  const secrets = new Secrets();
  for (const key of keysInUse(spec.model)) secrets.add(key);
  const events: TimedEvent[] = [];
  using saver = new EventSaver((event) => channel.emit(event));
  const emit: Emit = (event) => {
    const timed = { ...secrets.hideInData(event), at: new Date().toISOString() };
    events.push(timed);
    const fault = saver.add(timed);
    if (fault) meter.halted ??= fault;
  };
  const meter: Meter = new Meter(channel.budget, emit, spec.allowance);

  const draftTexts = await Promise.all(
    drafts.map((draft) => kind.presentSubmission(kind.schemas.submission.parse(draft), blobs)),
  );
  const { models, signal } = context;
  // The files are embedded once for all attempts, so no attempt is charged that cost or time.
  const embeddingMeter = new Meter(channel.budget, (event) => channel.emit({ ...event, at: new Date().toISOString() }));
  const embedder = (model: ModelSpec) =>
    models.open(model, { meter: embeddingMeter, sample: 1, fresh: false, secrets, signal });
  const dense = scaffold.chunking && (await denseOf(retrievalOf(spec), embedder));
  if (dense && scaffold.chunking) await embedFiles(await session.code(), scaffold.chunking(spec), dense.embedder);
  else if (scaffold.chunking && scaffold.needs) await session.code();
  const revealedText = revealed ? `${await blobs.get(revealed)}` : "";
  if (earlierKill) emit({ type: "note", text: `The attempt starts again, since ${earlierKill} ended its first try.` });

  report("the agent is working");
  const began = performance.now();
  const result = await session.agent
    .run(task.brief, {
      drafts: draftTexts,
      revealed: revealedText,
      limits,
      instructions,
      emit,
      models,
      embedder,
      meter,
      secrets,
      signal,
      sample: number,
      fresh: channel.fresh,
    })
    .then((reported) => ({ ...reported, ending: secrets.hideInData(meter.verdict(reported.ending)) }))
    .catch((error: unknown) => {
      if (error instanceof Killed) throw new Killed(error.signal, secrets.hideInLog(error.log));
      throw error instanceof Fault ? error.rewritten((text) => secrets.hideInLog(text)) : error;
    });
  const seconds = (performance.now() - began) / 1000 - meter.waitedSeconds + meter.replayedSeconds;

  const work = { edits: await session.edits(result.litter), reply: result.reply };
  const { ending, warnings = [] } = result;
  const isSilent = work.reply === "" && meter.usage.length === 0;
  const notFound = ending.how === "not-found" && isSilent ? ending.detail : undefined;
  const startFailure = notFound ?? result.startFailure;
  if (startFailure !== undefined && !holdsWork(work.edits)) throw new Fault("agent-not-started", startFailure);
  const isPublic = async (text: string) => task.brief.prompt.includes(text) || session.holds(text);
  const output = { ...work, ending, shown: result.shown };
  return {
    ending,
    seconds,
    warnings: warnings.map((warning) => secrets.hideInLog(warning)),
    usage: meter.usage,
    submission: await collectWithoutSecrets(kind, output, { secrets, blobs, isPublic }),
    transcript: await blobs.put(writeTranscript(events)),
  };
}
