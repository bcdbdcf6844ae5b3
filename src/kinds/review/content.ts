import type { Task } from "../../domain/task.ts";
import type { ReviewKey } from "./key.ts";

/** What a person judges: the change under review, and its known problems. */
export function contentOf({ base, brief, proposal, key: { source, findings } }: Task<ReviewKey>): unknown {
  // These problems are defined by their fixes. Their summaries quote runs of tests, which differ between machines.
  const isDefinedByFix = source === "escaped-defect" || source === "agent-patch";
  const problems = findings.map(({ places, summary, type, mended }) =>
    isDefinedByFix ? { places, fix: mended?.commit } : { places, summary, type },
  );
  return { base, brief, proposal, problems };
}
