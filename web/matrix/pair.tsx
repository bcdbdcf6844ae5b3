import { count } from "../../src/common/words.ts";
import type { RunReport } from "../../src/report/document.ts";
import { type PageRoute, updateRoute } from "../route.ts";
import { type Row, scoresIn } from "./rows.ts";

/** Choosing the second of two agents narrows the matrix to the tasks on which they differ. */
export function PairPicker({ agents, route }: { agents: RunReport[]; route: PageRoute }) {
  const picker = (side: "first" | "second", label: string) => {
    const other = side === "first" ? route.second : route.first;
    const choose = (id: string) => updateRoute({ [side]: id, page: "", ...(other && { filter: id && "disagree" }) });
    return (
      <select aria-label={label} value={route[side] ?? ""} onChange={(event) => choose(event.currentTarget.value)}>
        <option value="">{label}…</option>
        {agents.map(({ id, label }) => (
          <option key={id} value={id} disabled={id === other}>
            {label}
          </option>
        ))}
      </select>
    );
  };
  return (
    <div class="pair">
      Compare {picker("first", "One agent")} with {picker("second", "Another")}
    </div>
  );
}

export function PairTally({ pair: [first, second], rows }: { pair: [RunReport, RunReport]; rows: Row[] }) {
  const scored = rows.map(scoresIn).filter(({ length }) => length === 2);
  const tasksWhere = (sign: number) => scored.filter(([a = 0, b = 0]) => Math.sign(a - b) === sign).length;
  return (
    <p class="tally">
      Of {count(scored.length, "task")} on which both have a score, <strong>{first.label}</strong> does better on{" "}
      {tasksWhere(1)} and <strong>{second.label}</strong> on {tasksWhere(-1)}.
    </p>
  );
}
