import { useState } from "preact/hooks";
import type { Worklist } from "../../src/report/page.ts";
import { useLoaded } from "../hooks.ts";
import { Blocks } from "../parts/blocks.tsx";
import { Chips } from "../parts/chips.tsx";
import { Evidence, TaskBrief } from "../parts/task.tsx";
import { updateRoute } from "../route.ts";
import type { View } from "../screens/view.ts";
import { loadTask } from "../source.ts";
import { Problem, useLabelling, Votes } from "./labelling.tsx";

export function TaskForm({
  view,
  task,
  next,
}: {
  view: View;
  task: Worklist["tasks"][number];
  next: string | undefined;
}) {
  const { name } = view.benchmark;
  const { value: detail } = useLoaded(task.id, () => loadTask(name, task.id), view.revision);
  const { send, problem } = useLabelling(view);
  const [reason, setReason] = useState("");
  const [draft, setDraft] = useState<string>();
  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    const { value } = event.submitter as HTMLButtonElement;
    const label = draft === undefined ? { sort: "task" as const, value } : { sort: "edit" as const, value: draft };
    if (!(await send({ task: task.id, reason, ...label }))) return;
    setDraft(undefined);
    setReason("");
    updateRoute({ task: (draft === undefined && next) || task.id });
  };
  return (
    <section aria-label="The task">
      <h2>{task.title || task.id}</h2>
      <p class="about">
        {task.id} <Chips names={task.tags} />
      </p>
      <form class="panel" onSubmit={submit}>
        <Votes progress={task} />
        {draft !== undefined && (
          <label>
            New brief
            <textarea rows={10} required value={draft} onInput={(event) => setDraft(event.currentTarget.value)} />
            <small>
              This makes a new version of the benchmark. Earlier attempts at this task stay with the old one.
            </small>
          </label>
        )}
        <label>
          Reason
          <textarea rows={2} required value={reason} onInput={(event) => setReason(event.currentTarget.value)} />
        </label>
        {draft === undefined ? (
          <div class="toolbar" key="decide">
            <button type="submit" value="accept" class="primary">
              Accept
            </button>
            <button type="submit" value="reject">
              Reject
            </button>
            {detail?.canEdit && (
              <button type="button" onClick={() => setDraft(detail.brief)}>
                Edit the brief
              </button>
            )}
          </div>
        ) : (
          <div class="toolbar" key="edit">
            <button type="submit" class="primary">
              Save the brief
            </button>
            <button type="button" onClick={() => setDraft(undefined)}>
              Cancel
            </button>
          </div>
        )}
        <Problem text={problem} />
      </form>
      {detail && (
        <>
          <TaskBrief detail={detail} />
          <Evidence detail={detail} />
          <Blocks blocks={detail.reference} change={detail.change} />
        </>
      )}
    </section>
  );
}
