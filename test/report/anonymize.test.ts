import { expect, test } from "vitest";
import { Anonymizer } from "../../src/benchmarks/curation/anonymize.ts";

const anonymizer = new Anonymizer(["acme-reviewer"], "The card was declined. Fix the claude_client module.");

test.each([
  ["It leaks.\n— Acme Reviewer", "It leaks."],
  ["## AcmeReviewer summary", "## [name] summary"],
  ["Cline found the bug.", "[name] found the bug."],
  ["It leaks <!-- by acme_reviewer --> here.", "It leaks  here."],
  ["<!-- run 7 --> <img src=x>\nIt leaks.", "It leaks."],
])("a blind sample does not show who wrote %j", (text, shown) => {
  expect(anonymizer.text(text)).toBe(shown);
});

test.each([
  "The <img src=x> tag lacks alt, and <!-- TODO --> is left in.",
  "The call to Claude has no timeout.",
  JSON.stringify({ model: "User has no index", user: "may be null" }, null, 2),
])("people score the same work as the judge saw: %j", (text) => {
  expect(anonymizer.text(text)).toBe(text);
});
