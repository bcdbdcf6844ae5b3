import { hashData } from "../common/hash.ts";
import { listSome } from "../common/words.ts";
import { modelName } from "./model.ts";
import type { Run } from "./run.ts";

/** One way in which a run's set-up differs from an earlier one's. */
export interface SetupChange {
  /** It fits after "ran before with". */
  what: string;
  /** What changed, as exactly as the two runs tell. It holds no content of a file, a prompt or a variable. */
  detail: string;
}

interface Aspect {
  what: string;
  partOf(run: Run): unknown;
  describe?(earlier: Run, later: Run): string | undefined;
}

const ASPECTS: Aspect[] = [
  {
    what: "another version",
    partOf: ({ spec }) => [spec.version, spec.model?.version],
    describe: fromTo("version", ({ spec }) => spec.version),
  },
  {
    what: "another model, endpoint or model setting",
    partOf: ({ spec }) => ({ ...spec.model, version: undefined }),
    describe: fromTo("model", ({ spec }) => spec.model && modelName(spec.model)),
  },
  { what: "other limits", partOf: ({ spec, limits }) => [limits, spec.allowance] },
  { what: "other hosts", partOf: ({ spec }) => [spec.hosts] },
  {
    what: "other files, prompts, arguments or variables",
    partOf: ({ spec }) => [spec.scaffold, spec.files, spec.options],
    describe: describeContent,
  },
  {
    what: "other MCP servers",
    partOf: ({ spec }) => [spec.mcpServers],
    describe: (earlier, later) =>
      entryChanges(earlier.spec.mcpServers, later.spec.mcpServers)
        .map((change) => `${change} (MCP)`)
        .join("; "),
  },
  { what: "other drafts", partOf: ({ spec }) => [spec.drafts] },
];

export function setupChanges(earlier: Run, later: Run): SetupChange[] {
  return ASPECTS.filter(({ partOf }) => hashData(partOf(earlier)) !== hashData(partOf(later))).map(
    ({ what, describe }) => ({ what, detail: describe?.(earlier, later) ?? what }),
  );
}

function fromTo(noun: string, read: (run: Run) => string | undefined) {
  return (earlier: Run, later: Run) => {
    if (read(earlier) === read(later)) return undefined;
    return `${noun} ${read(earlier) ?? "none"} to ${read(later) ?? "none"}`;
  };
}

function describeContent(earlier: Run, later: Run): string {
  const scaffold = fromTo("scaffold", ({ spec }) => spec.scaffold)(earlier, later);
  const hasOtherOptions = hashData(earlier.spec.options) !== hashData(later.spec.options);
  const rest = scaffold ?? (hasOtherOptions ? "other scripts, prompts, arguments or variables" : []);
  return [...entryChanges(earlier.spec.files, later.spec.files), rest].flat().join("; ");
}

/** As in "added AGENTS.md" and "changed a, b". */
function entryChanges(earlier: Record<string, unknown> = {}, later: Record<string, unknown> = {}): string[] {
  const names = [...new Set([...Object.keys(earlier), ...Object.keys(later)])].sort();
  const differing = names.filter(
    (name) => hashData([earlier[name] ?? name in earlier]) !== hashData([later[name] ?? name in later]),
  );
  const groups = {
    added: differing.filter((name) => !earlier[name] && later[name]),
    changed: differing.filter((name) => earlier[name] && later[name]),
    removed: differing.filter((name) => !later[name] && earlier[name] !== null),
    restored: differing.filter((name) => earlier[name] === null && !later[name]),
  };
  return Object.entries(groups).flatMap(([verb, group]) => (group.length > 0 ? `${verb} ${listSome(group)}` : []));
}
