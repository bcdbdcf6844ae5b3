import type { AttemptPage } from "../../src/report/page.ts";
import { Folded } from "../parts/folded.tsx";
import type { View } from "../screens/view.ts";
import { PersonField, Problem, useLabelling, useWorklist, Votes } from "./labelling.tsx";

type Props = { view: View; task: string; rulings: AttemptPage["rulings"] };

export const Overrule = (props: Props) => <Folded title="Overrule the judge">{() => <Forms {...props} />}</Folded>;

function Forms({ view, task, rulings }: Props) {
  const { value: list } = useWorklist(view);
  const { send, problem } = useLabelling(view);
  const submit = (event: SubmitEvent, sort: "ruling" | "finding", subject: string) => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    return send({ task, sort, subject, value: `${fields.get("value")}`, reason: `${fields.get("reason")}` });
  };
  return (
    <>
      <PersonField view={view} />
      {rulings.map(({ sort = "ruling" as const, subject, question, choices, current }) => {
        const progress = list?.rulings.find((ruling) => ruling.task === task && ruling.subject === subject);
        const nameOf = (value: string) => choices.find((choice) => choice.value === value)?.label ?? value;
        return (
          <form key={subject} class="panel" onSubmit={(event) => submit(event, sort, subject)}>
            <fieldset>
              <legend>{question}</legend>
              {choices.map(({ value, label }) => (
                <label key={value} class="inline">
                  <input
                    type="radio"
                    name="value"
                    value={value}
                    defaultChecked={value === (progress?.own?.value ?? current)}
                  />
                  {label}
                  {value === current && sort === "ruling" && " (the judge's)"}
                </label>
              ))}
            </fieldset>
            <label>
              Reason
              <input name="reason" required />
            </label>
            <div class="toolbar">
              <button type="submit" class="primary" disabled={!view.person}>
                Save
              </button>
            </div>
            {progress && <Votes progress={progress} nameOf={nameOf} />}
          </form>
        );
      })}
      <Problem text={problem} />
    </>
  );
}
