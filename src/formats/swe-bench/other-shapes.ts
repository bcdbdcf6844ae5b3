import { type Fields, isFields, listAt, textAt, valueAt } from "../../common/json.ts";
import { diffSections, parseDiff } from "../../repository/diffs/parse-diff.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import type { InstanceRow } from "./row.ts";
import { listedFilesOf } from "./test-command.ts";

function isMultiSwe(row: unknown): row is Fields {
  return isFields(row) && "fix_patch" in row && "f2p_tests" in row && !("FAIL_TO_PASS" in row);
}

/** A row of Multi-SWE-bench with the classic columns added. Any other row stays as it is. */
export function withClassicColumns(row: unknown): unknown {
  if (!isMultiSwe(row)) return row;
  const namesIn = (column: string) => {
    const tests = row[column];
    return isFields(tests) ? Object.keys(tests).filter((name) => tests[name]) : [];
  };
  const organisation = textAt(row, "org");
  const name = textAt(row, "repo");
  const issues = listAt(row, "resolved_issues").map((issue) => `${textAt(issue, "title")}\n${textAt(issue, "body")}`);
  return {
    ...row,
    instance_id: row.instance_id ?? `${organisation}__${name}-${row.number}`,
    repo: `${organisation}/${name}`,
    base_commit: valueAt(row, "base.sha"),
    patch: row.fix_patch,
    problem_statement: row.problem_statement ?? issues.join("\n\n"),
    // Without the fix, these fail, are skipped, or are not there.
    FAIL_TO_PASS: ["f2p_tests", "s2p_tests", "n2p_tests"].flatMap(namesIn),
    PASS_TO_PASS: namesIn("p2p_tests"),
    docker_image: `mswebench/${organisation}_m_${name}:pr-${row.number}`.toLowerCase(),
  };
}

/** A row without a test patch may have its tests in its fix, where no other fix would bring them along. */
export function withTestsApart(row: InstanceRow): InstanceRow {
  if (row.test_patch?.trim()) return row;
  const listed = listedFilesOf(row);
  const isTest = (section: string) =>
    parseDiff(section).some(
      ({ path }) => isConventionalTest(path) || (listed.includes(path) && !section.includes(">>>")),
    );
  const sections = diffSections(row.patch);
  const fix = sections.filter((section) => !isTest(section));
  if (fix.length === 0 || fix.length === sections.length) return row;
  return { ...row, patch: fix.join(""), test_patch: sections.filter(isTest).join("") };
}
