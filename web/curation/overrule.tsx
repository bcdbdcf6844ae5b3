import type { ComponentChildren } from "preact";
import type { AttemptPage, TaskPage, Worklist } from "../../src/report/page.ts";
import { useDraft, usePause } from "../hooks.ts";
import { Folded } from "../parts/folded.tsx";
import type { View } from "../screens/view.ts";
import { Button, PersonField, Problem, useLabelling, useWorklist, Votes } from "./labelling.tsx";

/** What is filled in on one form. */
interface Draft {
  value: string;
  reason: string;
}

interface Props {
  view: View;
  task: string;
  detail: TaskPage;
  shown: AttemptPage | undefined;
}

/** While a form is half filled, the page stops following the store, so that the attempt stays as it was read. */
export function Overrule({ view, task, detail, shown }: Props) {
  const [drafts, changeDrafts] = useDraft<Record<string, Draft>>("rulings", view.benchmark.name, task);
  const rulings = shown?.rulings ?? [];
  const hasDraft = rulings.some(({ subject }) => drafts[subject]);
  usePause(hasDraft);
  const asked = new Set(detail.attempts.flatMap((attempt) => attempt.rulings.map(({ subject }) => subject)));
  const lapsed = Object.entries(drafts).filter(([subject, draft]) => draft?.reason && !asked.has(subject));
  const forms = (list: Worklist | undefined) =>
    rulings.map((ruling) => (
      <RulingForm
        key={ruling.subject}
        view={view}
        task={task}
        brief={detail.brief}
        ruling={ruling}
        progress={list?.rulings.find((entry) => entry.task === task && entry.subject === ruling.subject)}
        draft={drafts[ruling.subject]}
        setDraft={(draft) => changeDrafts({ [ruling.subject]: draft })}
      />
    ));
  return (
    <>
      {lapsed.map(([subject, draft]) => (
        <p key={subject} class="notice">
          The verdict that you were overruling has been replaced. You had written: {draft?.reason}{" "}
          <Button class="link" onClick={() => changeDrafts({ [subject]: undefined })}>
            Discard
          </Button>
        </p>
      ))}
      {rulings.length > 0 && (
        <Folded title="Overrule the judge" isOpen={hasDraft || view.route.mode === "overrule"}>
          {() => <WithWorklist view={view}>{forms}</WithWorklist>}
        </Folded>
      )}
    </>
  );
}

/** The worklist is costly to make, so it is asked for only while the forms are unfolded. */
function WithWorklist({ view, children }: { view: View; children(list: Worklist | undefined): ComponentChildren }) {
  const { value: list } = useWorklist(view);
  return (
    <>
      <PersonField view={view} />
      {children(list)}
    </>
  );
}

interface FormProps {
  view: View;
  task: string;
  brief: string;
  ruling: AttemptPage["rulings"][number];
  progress: Worklist["rulings"][number] | undefined;
  draft: Draft | undefined;
  setDraft(draft: Draft | undefined): void;
}

function RulingForm({ view, task, brief, ruling, progress, draft, setDraft }: FormProps) {
  const { subject, question, choices, current } = ruling;
  const sort = ruling.sort ?? "ruling";
  const { send, undo, isBusy, problem } = useLabelling(view);
  const filled = draft ?? { value: progress?.own?.value ?? current, reason: "" };
  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    if (await send({ task, sort, subject, ...filled, seenBrief: brief })) setDraft(undefined);
  };
  const nameOf = (value: string) => choices.find((choice) => choice.value === value)?.label ?? value;
  return (
    <form class="panel" onSubmit={submit}>
      <fieldset>
        <legend>{question}</legend>
        {choices.map(({ value, label }) => (
          <label key={value} class="choice">
            <input
              type="radio"
              name="value"
              checked={value === filled.value}
              onChange={() => setDraft({ ...filled, value })}
            />
            {label}
            {value === current && sort === "ruling" && " (the judge's)"}
          </label>
        ))}
      </fieldset>
      <label>
        Reason
        <input
          required
          readOnly={isBusy}
          value={filled.reason}
          onInput={(event) => setDraft({ ...filled, reason: event.currentTarget.value })}
        />
      </label>
      <div class="toolbar">
        <Button type="submit" class="primary">
          Save
        </Button>
        {draft && <Button onClick={() => setDraft(undefined)}>Discard</Button>}
        {draft && <small>The page is paused until you save or discard this.</small>}
      </div>
      {progress && <Votes progress={progress} nameOf={nameOf} undo={(id) => undo(task, id)} />}
      <Problem text={problem} />
    </form>
  );
}
