import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect, test } from "vitest";
import { seeded } from "../src/common/random.ts";
import { Store } from "../src/store/store.ts";
import { findProgram } from "../src/system/find-program.ts";
import { cli } from "../test/support/product.ts";
import { folder } from "../test/support/repo.ts";
import { storeScores } from "../test/support/scores.ts";
import { medians } from "./measure.ts";

const TASKS = 500;
const AGENTS = 10;
const ATTEMPTS = 2;

async function printMedian(what, work) {
  const [seconds] = await medians([work]);
  console.log(`${what}: ${seconds.toFixed(2)} s`);
}

test(`the report on ${TASKS * AGENTS * ATTEMPTS} attempts`, async ({ skip }) => {
  const cwd = folder();
  const random = seeded("bench");
  const store = new Store(join(cwd, ".repotrial"));
  const runs = Array.from({ length: AGENTS }, (_, at) => [
    `scaffold${at % 2}:model${at >> 1}`,
    Array.from({ length: TASKS }, () => Array.from({ length: ATTEMPTS }, () => Number(random() < 0.3 + at / 30))),
  ]);
  await storeScores(store, TASKS, runs);
  store.close();
  for (const args of [["report"], ["report", "--output", "report.html"]])
    await printMedian(args.join(" "), async () => expect((await cli(cwd, args)).status).toBe(0));

  const executablePath = findProgram("chromium");
  skip(!executablePath, "The page is timed only where Chromium is installed.");
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage();
    await printMedian("the matrix, from opening the file to its first paint", async () => {
      await page.goto("about:blank");
      await page.goto(`${pathToFileURL(join(cwd, "report.html"))}#screen=matrix`);
      await page.locator("tbody .mark").first().waitFor();
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    });
  } finally {
    await browser.close();
  }
});
