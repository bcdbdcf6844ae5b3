// Reads Vitest's JSON report, prints the totals, and fails unless every test ran and passed.
import { readFileSync } from "node:fs";

const tests = JSON.parse(readFileSync(process.argv[2], "utf8")).testResults.flatMap((file) => file.assertionResults);
const [passed, failed] = ["passed", "failed"].map((status) => tests.filter((test) => test.status === status).length);
const skipped = tests.filter(({ status }) => status !== "passed" && status !== "failed");
for (const { fullName } of skipped) console.error(`Skipped: ${fullName}`);
console.log(`${passed} passed, ${failed} failed, ${skipped.length} skipped`);
process.exitCode = passed > 0 && failed === 0 && skipped.length === 0 ? 0 : 1;
