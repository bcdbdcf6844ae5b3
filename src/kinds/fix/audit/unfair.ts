import { shortened } from "../../../common/words.ts";
import { flagged } from "../../../domain/audit.ts";
import type { AuditCheck } from "../../auditing.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { omittedFrom } from "./requirements/omitted.ts";
import { requirementsOf, type TestRequirement } from "./requirements/requirements.ts";

export { requirementsOf };

export const unfairCheck: AuditCheck<FixKey, FixSubmission> = {
  name: "unfair",
  version: 3,
  needs: "repository",
  async run(task, tools) {
    return { flags: flagged("unfair", omittedRequirements(await requirementsOf(task, tools), task.brief.prompt)) };
  },
};

/** A line of evidence for each requirement of the tests that the brief does not state. */
export function omittedRequirements(requirements: TestRequirement[], brief: string): string[] {
  return omittedFrom(brief, requirements).map(({ type, text }) => {
    if (type === "test") return `The test \`${text}\` is about something that the brief does not mention.`;
    return `The tests need the ${type} \`${shortened(text, 160)}\`, which is in neither the brief nor the base commit.`;
  });
}
