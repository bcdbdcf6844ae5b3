import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { PHONE, sharedBrowser } from "../support/browser.ts";
import { suite } from "../support/needs.ts";
import { folder } from "../support/repo.ts";
import { passing, runOf, storeScores, times } from "../support/scores.ts";
import { writtenStore } from "../support/written-store.ts";

const LONG = `Keep the order ${"of the very many words ".repeat(12)}END`;

async function fileOf({ trial }) {
  const output = join(folder(), "report.html");
  await trial.render([], { output });
  return pathToFileURL(output).href;
}

suite("reading the page", ["chromium"], () => {
  const visit = sharedBrowser();
  let file = "";

  /** Of 60 tasks, `ann` and `bob` differ on t10, t20 and t30. t1 has an outage, t2 no verdict, and t59 no attempt. */
  beforeAll(async () => {
    using it = writtenStore();
    const ann = passing(25, 59);
    const runs = [
      ["loop:ann", ann],
      ["loop:bob", ann.with(10, 0).with(20, 0).with(30, 1)],
      ...[1, 2, 3, 4, 5, 6].map((number) => [`loop:other-${number}`, passing(number + 2, 59)]),
    ];
    const tasks = await storeScores(it.store, 60, runs, { task: (at) => ({ title: at === 0 ? LONG : `Part ${at}` }) });
    const logs = { t1: await it.store.blobs.put("529 Overloaded"), t2: await it.store.blobs.put("") };
    const testLog = await it.store.blobs.put("1 failing");
    it.saveRun(runOf("loop:cut", tasks, [0, "model-outage", "no-judge", ...times(50, 0)]), (attempt) => ({
      ...attempt,
      grades: attempt.grades.map((grade) => ({ ...grade, log: testLog })),
      error: attempt.error && { ...attempt.error, log: logs[attempt.task], isUnscored: attempt.task === "t2" },
    }));
    file = await fileOf(it);
  });

  const titles = (page) => page.locator("tbody th a").allInnerTexts();

  test("the matrix shows where two chosen agents differ, and Next task follows it", async () => {
    await using page = await visit(`${file}#screen=matrix`);
    await page.getByLabel("One agent").selectOption({ label: "loop:ann" });
    await page.getByLabel("Another").selectOption({ label: "loop:bob" });
    await page.shows("loop:ann does better on 2 and loop:bob on 1");
    expect(await titles(page)).toEqual(["Part 10", "Part 20", "Part 30"]);
    expect(await page.locator("thead .name").allInnerTexts()).toEqual(["loop:ann", "loop:bob"]);

    await page.link("loop:bob, attempt 1").first().click();
    await page.link("Next task").click();
    await page.shows("2 of 3");
    await page.shows("loop:bob, attempt 1");
    await page.link("loop:ann, attempt 1").click();
    await page.link("Next task").click();
    await page.shows("3 of 3");
    expect([await page.locator("h1").innerText(), await page.link("Next task").count()]).toEqual(["Part 30", 0]);
    await page.link("Matrix").click();
    await page.shows("3 tasks");

    await page.go("screen=matrix&search=part+5");
    await page.link(/^Part 5$/).click();
    await page.link("Next task").click();
    await page.getByRole("heading", { name: "Part 50" }).waitFor();
  });

  test("on a phone, both chosen agents fit beside the tasks", async () => {
    await using page = await visit(`${file}#screen=matrix`, PHONE);
    await page.getByLabel("One agent").selectOption({ label: "loop:other-1" });
    await page.getByLabel("Another").selectOption({ label: "loop:other-6" });
    await page.shows("does better on");
    expect(await page.locator(".grid").evaluate((grid) => grid.scrollWidth - grid.clientWidth)).toBe(0);
  });

  test.each([
    ["desktop", { viewport: { width: 900, height: 600 } }],
    ["phone", PHONE],
  ])(
    "on a %s the header and the names stay in view, and Back returns to the place and the focus",
    async (_name, size) => {
      await using page = await visit(`${file}#screen=matrix`, size);
      const mark = page.locator("tbody tr").nth(45).locator("a.mark").last();
      await mark.focus();
      await page.evaluate(() => scrollTo(0, 1e6));
      const place = () => page.locator(".grid").evaluate((grid) => [scrollY, grid.scrollTop, grid.scrollLeft]);
      const before = await place();
      expect(Math.min(...before)).toBeGreaterThan(0);
      const isOnTop = (element) => {
        const { left, top, width, height } = element.getBoundingClientRect();
        return [top + 2, top + height - 2].every((y) =>
          element.contains(document.elementFromPoint(left + width / 2, y)),
        );
      };
      for (const part of [page.locator("thead th").last(), page.locator("tbody th").nth(45), mark])
        expect(await part.evaluate(isOnTop)).toBe(true);

      await mark.click();
      await page.shows("+the gold line");
      expect(await page.evaluate(() => scrollY)).toBe(0);
      await page.link("Next task").click();
      await page.getByRole("heading", { name: "Part 46" }).waitFor();
      await page.goBack();
      await page.locator("a:focus", { hasText: "Next task" }).waitFor();
      await page.goBack();
      await mark.waitFor();
      expect([await place(), await mark.evaluate((link) => link === document.activeElement)]).toEqual([before, true]);
    },
  );

  test("Back returns to the sections of the summary that were unfolded", async () => {
    await using page = await visit(file);
    await page.getByRole("heading", { name: "Breakdowns" }).click();
    const top = await page.evaluate(() => scrollY);
    await page.go("screen=matrix");
    await page.shows("60 tasks");
    await page.goBack();
    await page.locator("details[open]", { hasText: "Breakdowns" }).waitFor();
    expect([top > 0, await page.evaluate(() => scrollY)]).toEqual([true, top]);
  });

  test("the search box shows the word that filters, and no other", async () => {
    await using page = await visit(`${file}#screen=matrix`);
    const box = page.getByLabel("Search the tasks");
    await box.pressSequentially("t 33");
    await page.shows(/^1 task$/);
    await page.link("Matrix").click();
    await page.shows("60 tasks");
    expect(await box.inputValue()).toBe("");
    await page.goBack();
    await page.shows(/^1 task$/);
    expect([await box.inputValue(), await titles(page)]).toEqual(["t 33", ["Part 33"]]);
  });

  test("a long title ends in an ellipsis, and takes two lines of the matrix", async () => {
    await using page = await visit(`${file}#screen=matrix`, PHONE);
    const title = page.link("Keep the order");
    expect((await title.boundingBox()).height).toBeLessThan(45);
    await title.click();
    expect(await page.getByRole("heading", { name: "Keep the order" }).innerText()).toMatch(/^.{199}…$/);
  });

  test("errors, unscored attempts and untried tasks are told apart, and only tests have a test log", async () => {
    await using page = await visit(`${file}#screen=matrix&filter=errors`);
    const openCut = async (text) => {
      await page.link("loop:cut, attempt 1").click();
      await page.shows(text);
      await page.shows("+the gold line");
      return page.locator("main > details > summary").allInnerTexts();
    };
    await page.shows(/^1 task$/);
    expect(await titles(page)).toEqual(["Part 1"]);
    expect(await openCut("does not count against the agent")).toEqual(["The brief", "Details of the error"]);
    await page.getByText("Details of the error").click();
    await page.shows("529 Overloaded");

    await page.go("screen=matrix&filter=unscored");
    await page.link("Part 2").waitFor();
    expect(await openCut("Unscored: the judge gave no verdict")).toEqual(["The brief"]);
    await page.go("screen=matrix&search=order");
    expect(await openCut("tests-fail")).toEqual(["The brief", "Log of the tests"]);

    await page.link("Matrix").click();
    await page.getByLabel("Search the tasks").fill("Part 5");
    await page.link("Part 59").waitFor();
    expect(await page.locator("tbody tr").last().innerText()).toMatch(/Part 59.*Not tried$/s);
    expect(await page.locator("tbody tr", { hasText: "Part 58" }).getByLabel("not tried").count()).toBe(1);
    await page.link("Part 59").click();
    await page.shows("No agent has tried this task yet.");
  });

  test.each([
    ["the same cost", "loop", () => ({ cost: 0.5 })],
    ["costs far apart", "loop", (at) => ({ cost: 0.0001 * 9 ** at })],
    ["a tenth of a second", "cmd", (at) => ({ seconds: 0.1 + at / 1000 })],
    ["minutes", "cmd", (at) => ({ seconds: 200 + at })],
  ])("no two texts of a plot overprint, and no tick repeats, with %s", async (_name, scaffold, figuresOf) => {
    using it = writtenStore();
    const tasks = await storeScores(it.store, 10, []);
    const transcript = await it.store.blobs.put("");
    for (const [at, passes] of [10, 10, 10, 9, 9, 0, 0].entries()) {
      const { cost, seconds = 1 } = figuresOf(at);
      const agent = `${scaffold}${scaffold === "loop" ? ":" : "-"}a-model-with-a-long-name-${at}`;
      it.saveRun(runOf(agent, tasks, passing(passes, 10), { cost }), (attempt) => ({
        ...attempt,
        work: { ...attempt.work, transcript, seconds },
      }));
    }
    await using page = await visit(await fileOf(it));
    for (const width of [1200, 340]) {
      await page.setViewportSize({ width, height: 800 });
      await page.waitForFunction(() => {
        const plots = [...document.querySelectorAll(".plot svg")];
        return plots.length === 2 && plots.every((svg) => svg.width.baseVal.value === svg.parentElement.clientWidth);
      });
      const faults = await page.locator(".plot").evaluateAll((plots) =>
        plots.flatMap((plot) => {
          const frame = plot.getBoundingClientRect();
          const texts = [...plot.querySelectorAll("svg text")].map((text) => [
            text.textContent,
            text.getBoundingClientRect(),
          ]);
          const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom - 1 && b.top < a.bottom - 1;
          return texts.flatMap(([text, box], at) => [
            ...texts.slice(at + 1).flatMap(([other, otherBox]) => (meet(box, otherBox) ? `${text} on ${other}` : [])),
            ...(box.left < frame.left || box.right > frame.right ? [`${text} outside`] : []),
          ]);
        }),
      );
      const costs = page.locator(".plot").last();
      const ticks = await costs.locator("[aria-label='x-axis tick label'] text").allTextContents();
      expect([faults, await costs.locator("[aria-label=text] text").count()]).toEqual([[], 7]);
      expect([ticks.length > 1, ticks]).toEqual([true, [...new Set(ticks)]]);
    }
  });
});
