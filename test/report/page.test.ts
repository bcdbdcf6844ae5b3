import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { serve } from "../../src/server/serve.ts";
import { Store } from "../../src/store/store.ts";
import { FIX, scriptedBench } from "../support/bench.ts";
import { sharedBrowser } from "../support/browser.ts";
import { suite } from "../support/needs.ts";
import { start, until } from "../support/product.ts";
import { qaBench } from "../support/qa-bench.ts";
import { HALF, reviewBench } from "../support/review-bench.ts";
import { reviewing } from "../support/review-model.ts";
import { passing, storeScores, times } from "../support/scores.ts";

const HOSTILE = '</script><img src=x onerror="window.hacked=1"><!--<script>';

suite("the page", ["chromium"], () => {
  const fixes = scriptedBench();
  const reviews = reviewBench();
  const questions = qaBench();
  const visit = sharedBrowser();

  async function fileOf(it, options = {}) {
    const output = join(it.cwd, "report.html");
    await it.trial.render([], { output, ...options });
    return pathToFileURL(output).href;
  }

  test("a file shows the verdict, the plots and the matrix, by keyboard, in the dark and on a phone", async () => {
    using it = await fixes();
    const store = new Store(it.store);
    const runs = [
      [`${HOSTILE}:large`, [...passing(20, 29), null], { cost: 2 }],
      ["loop:small", passing(8, 30)],
      ["loop:dear", passing(7, 30), { cost: 3 }],
      ["gold", passing(30, 30)],
    ];
    await storeScores(store, 30, runs, {
      task: (at) => ({ title: `${HOSTILE} ${at}`, tags: at < 3 ? [HOSTILE] : [] }),
    });
    store.close();
    await using page = await visit(await fileOf(it), {
      offline: true,
      colorScheme: "dark",
      viewport: { width: 380, height: 800 },
    });
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect(await page.locator(".sentence").innerText()).toContain("is ahead of loop:small by 41.4 points");
    const told = await page.locator(".plot > [role=img]").last().getAttribute("aria-label");
    expect(told).toMatch(
      /at \$2.00, on the Pareto front; loop:small: 26.7% at \$0.50, on the Pareto front; loop:dear: 23.3% at \$3.00$/,
    );
    await page.locator(".plot svg circle").nth(6).waitFor();
    expect([await overflow(), await page.evaluate(() => getComputedStyle(document.body).backgroundColor)]).toEqual([
      0,
      "rgb(18, 21, 26)",
    ]);

    await page.getByRole("link", { name: "Matrix" }).press("Enter");
    await page.shows("30 tasks");
    expect(await page.locator("tbody tr").last().locator(".mark").allInnerTexts()).toEqual(["!", "✕", "✕", "✓"]);
    await page.getByRole("link", { name: "Agents disagree" }).press("Enter");
    await page.shows("13 tasks");
    await page.reload();
    await page.shows("13 tasks");
    expect(await overflow()).toBe(0);

    await page.locator("tbody th a").first().focus();
    for (const key of ["ArrowDown", "ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await page.shows("+the gold line");
    expect(await page.locator("h1").innerText()).toBe(`${HOSTILE} 8`);
    expect(await page.getByRole("region", { name: "Verdict" }).innerText()).toMatch(
      /tests-fail · 0.0%\s+loop:small, attempt 1/,
    );
    expect(await overflow()).toBe(0);
  });

  test("an attempt has its checks, its patch beside the reference and a folded transcript, and a file can leave those out", async () => {
    using it = await fixes(undefined, {
      agents: { mine: { command: `echo '${HOSTILE} thinking' >&2; ${FIX.replace("a + b", "b + a")}` } },
    });
    await it.run(["mine", "gold"]);
    {
      await using page = await visit(`${await fileOf(it)}#screen=attempt&task=${it.addTask}`);
      await page.shows("test/add.test.js > sums");
      await page.getByRole("region", { name: "Submission" }).getByText("b + a").waitFor();
      await page.getByRole("region", { name: "Reference" }).getByText("a + b").waitFor();
      expect(await page.getByText("thinking").count()).toBe(0);
      await page.getByText("Transcript").click();
      await page.shows(`${HOSTILE} thinking`);
    }
    const inside = async (options) => {
      const html = readFileSync(new URL(await fileOf(it, options)), "utf8");
      const packed = Object.values(JSON.parse(/id="packed">(.*?)<\/script>/.exec(html)[1]));
      const all = [/id="page">.*/.exec(html)[0], ...packed.map((one) => inflateSync(Buffer.from(one, "base64")))].join(
        "\n",
      );
      return ["a + b", "sums", "thinking", "b + a"].filter((text) => all.includes(text));
    };
    expect(await inside({})).toHaveLength(4);
    expect(await inside({ keys: false })).toEqual([]);
    expect(await inside({ transcripts: false })).toEqual(["a + b", "sums", "b + a"]);
  });

  const command = (model) =>
    `/opt/team/bin/our-agent --temperature 0.2 --retries 3 --model ${model} --config agents/team/default-profile.yaml --quiet:own`;

  /** A benchmark `mixed` with two long names, a run with errors, and a run on one task. */
  async function mixedStore() {
    const it = await fixes();
    const store = new Store(it.store);
    const runs = [
      [command("small"), passing(5, 20), { cost: 1 }],
      [command("large"), passing(15, 20), { cost: 2 }],
      ["loop:lucky", [...times(8, 1), ...times(12, null)], { cost: 3 }],
      ["loop:late", [1], { cost: 0.1 }],
    ];
    await storeScores(store, 20, runs, { name: "mixed" });
    store.close();
    return it;
  }

  test("the plots show the ranked runs under names of their own, and say which run is left out", async () => {
    using it = await mixedStore();
    for (const width of [380, 1200]) {
      await using page = await visit(`${await fileOf(it)}#benchmark=mixed`, { viewport: { width, height: 800 } });
      const names = page.locator(".plot").first().locator("[aria-label='y-axis tick label'] text");
      await names.first().waitFor();
      expect(await names.allTextContents()).toEqual([
        expect.stringContaining("large"),
        "loop:lucky",
        expect.stringContaining("small"),
      ]);
      const costs = page.locator(".plot").last();
      await costs.locator("svg circle").first().waitFor();
      expect((await costs.locator("svg text").allTextContents()).join()).toMatch(/^(?!.*late)(?=.*large)(?=.*small)/);
      expect(await costs.locator("> [role=img]").getAttribute("aria-label")).toContain("40.0% to 100.0% at $3.00;");
      expect(await costs.locator(".note").innerText()).toMatch(/open for loop:lucky.*not shown: loop:late/);
    }
  });

  test.each(["a file", "a file without keys", "view"])(
    "a link to what %s lacks says so, and shows no other",
    async (where) => {
      using it = await mixedStore();
      await using server = await serve(it.trial.viewer(), 0);
      const url = where === "view" ? server.url : await fileOf(it, { keys: where === "a file" });
      const late = (await it.trial.report("mixed")).benchmarks[0].runs.at(-1).id;
      const attempt = "benchmark=mixed&screen=attempt&task";
      await using page = await visit(`${url}#${attempt}=t0&run=${late}&attempt=1`);
      await page.shows("loop:late, attempt 1");
      const links = {
        "benchmark=gone": 'benchmark "gone"',
        "benchmark=lost&screen=attempt&task=t0": 'benchmark "lost"',
        [`${attempt}=t99`]: 'task "t99"',
        [`${attempt}=t0&run=0badc0de`]: 'run "0badc0de"',
        [`${attempt}=t1&run=${late}`]: "attempt of loop:late at this task",
        [`${attempt}=t0&run=${late}&attempt=2`]: "attempt 2 of loop:late at this task",
        [`${attempt}=t0&attempt=3`]: "attempt 3 at this task",
        [`benchmark=fix&screen=attempt&task=${it.addTask}&run=${late}`]: `run "${late}" on fix`,
        "benchmark=mixed&screen=matrix&judge=nobody": 'judge "nobody"',
        "benchmark=mixed&screen=matrix&filter=odd": 'filter "odd"',
        "benchmark=mixed&screen=constructor": 'screen "constructor"',
        ...(where !== "view" && { "benchmark=mixed&screen=curate": 'screen "curate"' }),
      };
      for (const [link, lacked] of Object.entries(links)) {
        await page.goto(`${url}#${link}`);
        await page.shows(`This report has no ${lacked}`);
        expect(await page.locator(".result, .verdict, .matrix, [aria-label=Submission]").count()).toBe(0);
      }
      await page.getByRole("link", { name: "See what it has" }).click();
      await page.locator(".verdict").waitFor();
      if (where !== "view") return;
      await page.goto(`${url}#benchmark=mixed&screen=curate&task=t99`);
      await page.getByLabel("Your name").fill("first");
      await page.keyboard.press("Enter");
      await page.shows('This report has no task "t99" to label');
    },
  );

  test("view follows a run live, and a person rejects, accepts and edits a task there", async () => {
    using it = await fixes();
    const view = start(it.cwd, ["view", "--port", "0"]);
    try {
      await until(() => view.output.stdout.includes("Ctrl-C") || view.child.exitCode !== null);
      expect(view.output).toEqual({ stdout: expect.stringContaining("http://127.0.0.1:"), stderr: "" });
      await using page = await visit(/http\S+/.exec(view.output.stdout)[0]);
      await page.shows("No runs yet");
      await it.run(`cmd:${FIX}`);
      await page.shows("scores 100.0% resolved");

      await page.getByRole("link", { name: "Curate" }).click();
      await page.getByLabel("Your name").fill(HOSTILE);
      await page.keyboard.press("Enter");
      await page.getByLabel("Reason").fill("Too easy");
      await page.getByRole("button", { name: "Reject" }).click();
      await page.shows("✕ rejected");
      expect((await it.trial.tasks("fix")).tasks[0].decision).toBe("reject");

      await page.getByRole("button", { name: "Edit the brief" }).click();
      await page.getByLabel("New brief").fill("The sum of 2 and 3 comes out as -1.");
      await page.getByLabel("Reason").fill("It was thin");
      await page.getByRole("button", { name: "Save the brief" }).click();
      await page.shows("The brief before it was edited");
      expect(await it.trial.tasks("fix")).toMatchObject({
        version: 2,
        tasks: [{ prompt: "The sum of 2 and 3 comes out as -1.", verified: true }],
      });
    } finally {
      view.child.kill("SIGINT");
    }
    expect((await view.done).status).toBe(0);
  });

  test("findings stand on their lines, and a person overrules the judge and picks the better review", async () => {
    using it = await reviews((call) => reviewing(call, [call.model === "m" ? HALF : ["src/a.js", 35, HOSTILE]]));
    const { runs } = await it.run(["plain-review:m", "plain-review:n"]);
    const task = (await it.trial.tasks("review")).tasks.find(({ title }) => title === "Add half").id;
    await using server = await serve(it.trial.viewer(), 0);
    await using page = await visit(`${server.url}#screen=attempt&task=${task}`);
    const noted = page.getByRole("region", { name: "Submission" }).locator(".line.noted");
    expect(await noted.locator("..").innerText()).toMatch(/^10\s+\+exports.half.*\s+\[\[half doubling\]\]$/);

    await page.getByRole("link", { name: /plain-review:n, attempt 1/ }).click();
    await page.getByText("Overrule the judge").click();
    await page.getByLabel("Your name").fill("first");
    await page.getByRole("radio", { name: /onerror/ }).check();
    await page.getByLabel("Reason").first().fill("It means the same");
    await page.getByRole("button", { name: "Save" }).first().click();
    await page.shows("first overruled the judge: It means the same");
    expect([
      runs[1].metrics.recall.value,
      (await it.trial.report()).benchmarks[0].runs[1].metrics.recall.value,
    ]).toEqual([0, 1 / 3]);

    await page.getByRole("radio", { name: /It is true/ }).check();
    await page.getByLabel("Reason").last().fill("I saw it happen");
    await page.getByRole("button", { name: "Save" }).last().click();
    await page.shows("first added a finding to the key: I saw it happen");

    await page.getByRole("link", { name: "Curate" }).click();
    await page.getByRole("link", { name: "Pick the better of two" }).click();
    await page.getByRole("button", { name: "A is better" }).click();
    await page.shows("Do the judges follow the people?");
    expect(await page.getByRole("region", { name: "The sample" }).innerText()).not.toContain("plain-review");
  });

  test("an answer shows which citations are not real, and a person scores anonymous answers", async () => {
    using it = await questions((call) =>
      call.model === "m" ? { text: "See shop/cart.py:3 and shop/nowhere.py:1." } : undefined,
    );
    const { runs } = await it.run("direct:m");
    await using server = await serve(it.trial.viewer(), 0);
    await using page = await visit(`${server.url}#screen=attempt&task=${runs[0].attempts[0].task}`);
    const cited = page.getByRole("region", { name: "Submission" }).getByRole("list", { name: "Citations" });
    expect(await cited.innerText()).toMatch(/^shop\/cart.py:3\s+shop\/nowhere.py:1 ✕ There is no such file.$/);

    await page.goto(`${server.url}#screen=curate&mode=scores`);
    await page.getByLabel("Your name").fill("first");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Wrong", exact: true }).click();
    await page.shows("Do the judges follow the people?");
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export labels").click()]);
    await page.getByLabel("Import labels").setInputFiles(await download.path());
    await page.shows("Added 0 labels. 1 was there already.");
  });
});
