import { useRef, useState } from "preact/hooks";
import type { TaskPage, Worklist } from "../../src/report/page.ts";
import { useDraft, useLoaded } from "../hooks.ts";
import { Blocks } from "../parts/blocks.tsx";
import { Chips } from "../parts/chips.tsx";
import { LongText } from "../parts/long-text.tsx";
import { Evidence, TaskBrief } from "../parts/task.tsx";
import { updateRouteFrom } from "../route.ts";
import type { View } from "../screens/view.ts";
import { loadTask } from "../source.ts";
import { Button, Problem, type SavedLabel, useLabelling, Votes } from "./labelling.tsx";

interface Props {
  view: View;
  task: Worklist["tasks"][number];
  next: string | undefined;
  onSaved(label: SavedLabel): void;
}

interface Draft {
  reason: string;
  /** A new brief, and the one that it was made from. */
  edit: { text: string; from: string };
}

export function TaskForm(props: Props) {
  const { view, task } = props;
  const { value: detail, error } = useLoaded(task.id, () => loadTask(view.benchmark.name, task.id), view.revision);
  return (
    <section aria-label="The task" aria-busy={detail || error ? undefined : true}>
      <h2>{task.title || task.id}</h2>
      <p class="about">
        {task.id} <Chips names={task.tags} />
      </p>
      {detail ? <LoadedForm {...props} detail={detail} /> : <p class="note">{error ?? "Loading…"}</p>}
    </section>
  );
}

/** The task as this person read it. Another's edit takes its place only on `catchUp`, and their own at once. */
function useRead(detail: TaskPage) {
  const [read, setRead] = useState(detail);
  const isOwnChange = useRef(false);
  const isFollowed = isOwnChange.current && detail.brief !== read.brief;
  if (isFollowed) {
    isOwnChange.current = false;
    setRead(detail);
  }
  /** `write` tells whether it changed the brief. */
  const changeBrief = async (write: () => Promise<boolean>) => {
    isOwnChange.current = true;
    if (!(await write())) isOwnChange.current = false;
  };
  return { read: isFollowed ? detail : read, catchUp: () => setRead(detail), changeBrief };
}

function LoadedForm({ view, task, next, onSaved, detail }: Props & { detail: TaskPage }) {
  const { send, undo, isBusy, problem, clearProblem } = useLabelling(view);
  const [{ reason = "", edit }, changeDraft] = useDraft<Draft>("task", view.benchmark.name, task.id);
  const { read, catchUp, changeBrief } = useRead(detail);
  const seenBrief = edit?.from ?? read.brief;
  const lastEdit = task.edit;

  const save = async (sort: "task" | "edit", value: string) => {
    const saved = await send({ task: task.id, sort, value, reason, seenBrief });
    if (saved) changeDraft({ reason: undefined, edit: undefined });
    return saved;
  };
  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    if (edit) return changeBrief(async () => (await save("edit", edit.text))?.sort === "edit");
    const saved = await save("task", (event.submitter as HTMLButtonElement).value);
    if (!saved) return;
    onSaved(saved);
    if (next) updateRouteFrom(view.route, { task: next });
  };
  const acknowledge = () => {
    catchUp();
    clearProblem();
    if (edit) changeDraft({ edit: { ...edit, from: detail.brief } });
  };
  return (
    <>
      <form class="panel" onSubmit={submit}>
        {edit && (
          <label>
            New brief
            <textarea
              rows={10}
              required
              readOnly={isBusy}
              value={edit.text}
              onInput={(event) => changeDraft({ edit: { ...edit, text: event.currentTarget.value } })}
            />
            <small>
              This makes a new version of the benchmark. Earlier attempts at this task stay with the old one.
            </small>
          </label>
        )}
        <label>
          Reason
          <textarea
            rows={2}
            required
            readOnly={isBusy}
            value={reason}
            onInput={(event) => changeDraft({ reason: event.currentTarget.value || undefined })}
          />
        </label>
        {edit ? (
          <div class="toolbar" key="edit">
            <Button type="submit" class="primary">
              Save the brief
            </Button>
            <Button onClick={() => changeDraft({ edit: undefined })}>Discard the edit</Button>
          </div>
        ) : (
          <div class="toolbar" key="decide">
            <Button type="submit" value="accept" class="primary">
              Accept
            </Button>
            <Button type="submit" value="reject">
              Reject
            </Button>
            {detail.canEdit && (
              <Button onClick={() => changeDraft({ edit: { text: read.brief, from: read.brief } })}>
                Edit the brief
              </Button>
            )}
          </div>
        )}
        <Problem text={problem} />
        {detail.brief !== seenBrief && !isBusy && (
          <section class="notice changed" aria-label="The changed brief">
            The brief has changed since you opened it. It now reads:
            <LongText text={detail.brief} isProse />
            <Button onClick={acknowledge}>{edit ? "Keep editing, to replace it" : "Go on with this brief"}</Button>
          </section>
        )}
        <Votes progress={task} undo={(id) => undo(task.id, id)} />
        {lastEdit && (
          <div>
            <strong>{lastEdit.person}</strong> edited the brief.{" "}
            <Button class="link" onClick={() => changeBrief(async () => Boolean(await undo(task.id, lastEdit.id)))}>
              Undo the edit
            </Button>
          </div>
        )}
      </form>
      <TaskBrief detail={read} />
      <Evidence detail={detail} />
      <Blocks blocks={detail.reference} change={detail.change} />
    </>
  );
}
