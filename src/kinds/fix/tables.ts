import { valueAt } from "../../common/json.ts";
import { mean } from "../../domain/metric.ts";
import { isControl } from "../../domain/run.ts";
import { column, type Table } from "../../domain/table.ts";
import type { Analyse, ScoredRun } from "../../report/document.ts";
import { estimates, type Scored } from "../../report/estimate.ts";
import { causesTable, workTable } from "./diagnosis/tables.ts";
import { type FixKey, type FixSubmission, JOINED, UNTESTED } from "./key.ts";
import { mergeTables } from "./mergeable/tables.ts";
import { RESOLVED } from "./metrics.ts";

const NOT_APPLIED = ["patch-did-not-apply", "empty-patch", "not-submitted"];

export const analyse: Analyse = (runs) => {
  const agents = runs.filter(({ run }) => !isControl(run.spec.scaffold));
  const ofAgents = [patchesTable(agents), workTable(agents), causesTable(agents)];
  const tables = [...mergeTables(runs), sourcesTable(runs), ...ofAgents, stricterVerdictsTable(runs)];
  return tables.filter(({ rows }) => rows.length > 0);
};

function sourcesTable(runs: ScoredRun[]): Table {
  const sourceOf = ({ task }: Scored) => {
    if (task.tags.includes(JOINED)) return "joined";
    return task.tags.includes(UNTESTED) ? "untested" : "tested";
  };
  const has = (source: string) => runs.some(({ scored }) => scored.some((attempt) => sourceOf(attempt) === source));
  const sources = ["tested", "untested", "joined"].filter(has);
  const isBlended = sources.length > 1;
  const rows = (isBlended || has("untested") ? sources : []).flatMap((source) =>
    runs.flatMap(({ report: { name: agent }, scored }) => {
      const ofSource = scored.filter((attempt) => sourceOf(attempt) === source);
      const tasks = new Set(ofSource.map(({ task }) => task.id)).size;
      return tasks > 0 ? { source, agent, tasks, ...estimates([RESOLVED], ofSource) } : [];
    }),
  );
  return {
    name: "sources",
    title: "By source",
    columns: {
      source: column.text("source"),
      agent: column.text("agent"),
      tasks: column.number("tasks"),
      resolved: column.share("resolved"),
    },
    rows,
    ...(isBlended && { note: "The main score covers all these sources together." }),
    ...(has("untested") && { warning: "Some fixes came without tests, so their hidden tests are model-written." }),
  };
}

/** The share of the real fix's files that were in the prompt. */
function recallOf({ task, submission }: Scored): number[] {
  const { files = [] } = task.key as Partial<FixKey>;
  const shown = (submission as FixSubmission | undefined)?.shown;
  return shown && files.length > 0 ? [files.filter((path) => shown.includes(path)).length / files.length] : [];
}

function patchesTable(runs: ScoredRun[]): Table {
  const isInformative = runs.some(({ scored }) =>
    scored.some((attempt) => recallOf(attempt).length > 0 || attempt.grade.reason === "patch-did-not-apply"),
  );
  return {
    name: "patches",
    title: "Patches that applied, and the real fix's files that a baseline was shown",
    columns: {
      agent: column.text("agent"),
      applied: column.share("applied"),
      recall: column.share("mean recall"),
      all: column.share("all files"),
      any: column.share("any file"),
    },
    rows: (isInformative ? runs : []).map(({ report: { name: agent }, scored }) => {
      const recalls = scored.flatMap(recallOf);
      return {
        agent,
        applied: mean(scored.map(({ grade }) => Number(!NOT_APPLIED.includes(grade.reason)))),
        recall: mean(recalls),
        all: mean(recalls.map((recall) => Number(recall === 1))),
        any: mean(recalls.map((recall) => Number(recall > 0))),
      };
    }),
  };
}

function stricterVerdictsTable(runs: ScoredRun[]): Table {
  const wordFor = (resolved: unknown) => {
    if (resolved === null) return "in doubt";
    return resolved ? "resolved" : "unresolved";
  };
  return {
    name: "stricter",
    title: "Where our own rules would not give the official verdict",
    columns: Object.fromEntries(["agent", "task", "official", "ours", "why"].map((name) => [name, column.text(name)])),
    rows: runs.flatMap(({ report: { name: agent }, scored }) =>
      scored.flatMap(({ task, grade: { details, score } }) => {
        const why = valueAt(details, "stricter.why");
        const ours = wordFor(valueAt(details, "stricter.resolved"));
        return typeof why === "string" ? { agent, task: task.id, official: wordFor(score === 1), ours, why } : [];
      }),
    ),
    note: "The scores above are the official ones.",
  };
}
