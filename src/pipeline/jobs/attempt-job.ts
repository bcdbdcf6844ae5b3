import { z } from "zod";
import { type TranscriptEvent, Work } from "../../core/attempt.ts";
import { Fault } from "../../core/errors.ts";
import { named } from "../../core/named.ts";
import { withoutSecrets } from "../../core/redact.ts";
import { AgentSpec, Isolation, Limits } from "../../core/run.ts";
import { Task } from "../../core/task.ts";
import { holdsWork } from "../../repository/trees/holds-work.ts";
import { watchEdits } from "../../repository/trees/snapshot.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Job } from "./job.ts";

/** The task's key is left out: the agent cannot see it, and a changed key costs a new grade but no new attempt. */
export const PublicTask = Task.pick({
  id: true,
  kind: true,
  repository: true,
  base: true,
  brief: true,
  environment: true,
});

const Input = z.object({
  task: PublicTask,
  agent: AgentSpec,
  number: z.number(),
  isolation: Isolation,
  limits: Limits,
});

export const attemptJob: Job<z.infer<typeof Input>, Work> = {
  name: "attempt",
  input: Input,
  result: Work,
  async handle({ task, agent: spec, isolation, limits }, context) {
    const kind = named(context.kinds, task.kind, "kind");
    const agent = named(context.scaffolds, spec.scaffold, "agent").create(spec.options);
    const { repository, blobs, testbed } = await context.tools({ repository: task.repository, isolation, limits });
    await using editor = await TreeEditor.open(repository);
    await using workspace = await testbed.workspace(editor, task.base, task.environment);
    const edits = await watchEdits(editor, task.base, workspace.box.host("repo"));

    const events: TranscriptEvent[] = [];
    const began = performance.now();
    const {
      ending,
      reply,
      secrets = [],
      warnings = [],
    } = await agent.run(task.brief, { workspace, limits, emit: (event) => events.push(event) });
    const seconds = (performance.now() - began) / 1000;
    // Our patches are always UTF-8, so this changes nothing else.
    const work = {
      edits: Buffer.from(withoutSecrets(`${await edits()}`, secrets)),
      reply: withoutSecrets(reply, secrets),
    };
    if (ending.how === "not-found" && !holdsWork(work.edits) && reply === "")
      throw new Fault("agent-not-started", ending.detail ?? "");
    return {
      ending,
      seconds,
      warnings,
      submission: await kind.collect(work, blobs),
      transcript: await blobs.put(events.map((event) => `${JSON.stringify(event)}\n`).join("")),
    };
  },
};
