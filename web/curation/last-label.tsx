import type { Worklist } from "../../src/report/page.ts";
import { type PageRoute, updateRoute } from "../route.ts";
import type { View } from "../screens/view.ts";
import { Button, Problem, type SavedLabel, useLabelling } from "./labelling.tsx";
import { choiceName } from "./sample-form.tsx";

/** A label that was just given, and where. */
export interface Given {
  label: SavedLabel;
  route: PageRoute;
}

/** The screen moves on after a label, so this offers to take it back. It keeps its line, so that nothing shifts. */
export function LastLabel({ view, list, given }: { view: View; list: Worklist; given: Given | undefined }) {
  const { undo, problem } = useLabelling(view);
  const holds = [...list.tasks, ...list.scores, ...list.preferences].some(({ own }) => own?.id === given?.label.id);
  if (!given || !holds) return <p class="last-label" role="status" />;
  const { label, route } = given;
  const takeBack = async () => {
    if (await undo(label.task, label.id)) updateRoute({ task: route.task ?? "", page: route.page ?? "" });
  };
  return (
    <>
      <p class="last-label" role="status">
        <span>{textOf(label, list)}</span>
        <Button class="link" onClick={takeBack}>
          Undo
        </Button>
      </p>
      <Problem text={problem} />
    </>
  );
}

function textOf({ sort, value, task }: SavedLabel, { tasks }: Worklist): string {
  if (sort !== "task") return `You chose “${choiceName(value, sort === "score" ? "scores" : "preferences")}”.`;
  return `You ${value}ed “${tasks.find(({ id }) => id === task)?.title || task}”.`;
}
