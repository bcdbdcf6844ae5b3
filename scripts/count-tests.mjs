// Reads Vitest's JSON report, prints the totals, and fails unless every test ran and passed.
import { readFileSync } from "node:fs";

/** The suites that start a container may skip where no image was made for them. */
const maySkip = ({ fullName }) => !process.env.REPOTRIAL_TEST_IMAGE && fullName.includes("needs REPOTRIAL_TEST_IMAGE");

const tests = JSON.parse(readFileSync(process.argv[2], "utf8")).testResults.flatMap((file) => file.assertionResults);
const [passed, failed] = ["passed", "failed"].map((status) => tests.filter((test) => test.status === status).length);
const skipped = tests.filter(({ status }) => status !== "passed" && status !== "failed");
const missed = skipped.filter((test) => !maySkip(test));
for (const { fullName } of missed) console.error(`Skipped: ${fullName}`);
console.log(`${passed} passed, ${failed} failed, ${skipped.length} skipped`);
process.exitCode = passed > 0 && failed === 0 && missed.length === 0 ? 0 : 1;
