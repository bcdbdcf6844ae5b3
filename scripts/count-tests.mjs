// Reads Vitest's JSON report, prints the totals, and fails unless every test ran and passed.
import { readFileSync } from "node:fs";

/** These suites must start a container, which not every machine allows. */
const MAY_SKIP = [
  "in Docker containers (needs REPOTRIAL_TEST_DOCKER=ADDRESS)",
  "in Podman containers (needs REPOTRIAL_TEST_PODMAN=1)",
];

const tests = JSON.parse(readFileSync(process.argv[2], "utf8")).testResults.flatMap((file) => file.assertionResults);
const [passed, failed] = ["passed", "failed"].map((status) => tests.filter((test) => test.status === status).length);
const skipped = tests.filter(({ status }) => status !== "passed" && status !== "failed");
const missed = skipped.filter(({ ancestorTitles }) => !MAY_SKIP.includes(ancestorTitles[0]));
for (const { fullName } of missed) console.error(`Skipped: ${fullName}`);
console.log(`${passed} passed, ${failed} failed, ${skipped.length} skipped`);
process.exitCode = passed > 0 && failed === 0 && missed.length === 0 ? 0 : 1;
