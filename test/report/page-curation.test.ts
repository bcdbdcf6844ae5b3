import { expect, test } from "vitest";
import { sharedBrowser } from "../support/browser.ts";
import { suite } from "../support/needs.ts";
import { storeScores, times } from "../support/scores.ts";
import { writtenQuestions } from "../support/written-store.ts";

suite("curating in the page", ["chromium"], () => {
  const visit = sharedBrowser();
  const open = (it, route, options = {}) => visit(it.trial.viewer([], options), { route, person: "me" });
  const fieldsOf = (it, ...fields) => it.labels().map((label) => fields.map((field) => label[field]).join(" "));
  const workOn = (page) => page.getByText(/^Answer \d/).innerText();

  test("a live run leaves the attempt and a half-filled overrule form as they are", async () => {
    using it = writtenQuestions();
    it.answer("direct:one", [0.5, 0, 0]);
    await using page = await open(it, "screen=attempt&task=t0");
    await page.shows("Answer 1.1 to t0");
    it.answer("direct:better", [1, 1, 1]);
    await page.link("direct:better, attempt 1").waitFor();
    expect(await workOn(page)).toBe("Answer 1.1 to t0");

    await page.getByText("Overrule the judge").click();
    await page.getByRole("radio", { name: "75.0%" }).check();
    await page.getByLabel("Reason").fill("It has the main");
    await page.reload();
    await page.getByLabel("Reason").press("End");
    // The same agent with other limits takes the first run's place in the report.
    it.answer("direct:one", [0, 0, 0], { limits: { seconds: 9, memoryMb: 1, outputMb: 1 } });
    await page.shows("◐ Paused");
    await page.keyboard.type(" fact");
    expect(await workOn(page)).toBe("Answer 1.1 to t0");
    await page.button("Save").click();
    await page.shows("● Live");
    expect(fieldsOf(it, "value", "reason")).toEqual(["0.75 It has the main fact"]);
  });

  test("the reason for overruling a verdict is shown when that verdict is gone", async () => {
    using it = writtenQuestions();
    it.answer("direct:one", [0.5, 0, 0]);
    await using page = await open(it, "screen=attempt&task=t0&mode=overrule");
    await page.getByLabel("Reason").fill("It has the main fact");
    it.answer("direct:one", [1, 0, 0]);
    await page.reload();
    await page.shows("You had written: It has the main fact");
  });

  test("a live run does not swap the blind answer that is being read, and the score goes to that answer", async () => {
    using it = writtenQuestions(30);
    it.answer("direct:one", times(30, 1));
    await using page = await open(it, "screen=curate&mode=scores&page=15");
    const read = await workOn(page);
    it.answer("direct:two", times(30, times(20, 0)));
    const drawn = async () => (await it.trial.viewer().worklist("qa", { person: "me" })).scores;
    expect((await drawn())[14].works[0][0].text).not.toBe(read);
    await page.button("Update the sample").waitFor();
    expect(await workOn(page)).toBe(read);
    await page.button("Half right").click();
    await page.shows("16 of 30");
    expect((await drawn()).flatMap(({ own, works }) => (own ? works[0][0].text : []))).toEqual([read]);
  });

  test("a draft outlasts a colleague's label, a click on another task and a reload", async () => {
    using it = writtenQuestions();
    await using page = await open(it, "screen=curate");
    await page.button("Edit the brief").click();
    await page.getByLabel("New brief").fill("What does the first part count?");
    await page.getByLabel("Reason").fill("It was vague");
    const draft = () => Promise.all(["New brief", "Reason"].map((name) => page.getByLabel(name).inputValue()));
    const typed = await draft();
    await it.say("ann", "t2", "task", "accept");
    await it.say("bob", "t2", "task", "reject");
    await page.shows("yours to settle");
    expect(await draft()).toEqual(typed);

    await page.link("part 1").click();
    await page.button("Accept").waitFor();
    expect(await page.getByLabel("Reason").inputValue()).toBe("");
    await page.link("part 0").click();
    expect(await draft()).toEqual(typed);
    await page.reload();
    expect(await draft()).toEqual(typed);
  });

  test("of two edits to one brief the second is refused until its author has seen the first, and each can be undone", async () => {
    using it = writtenQuestions();
    await using page = await open(it, "screen=curate");
    await page.button("Edit the brief").click();
    await page.getByLabel("New brief").fill("Mine?");
    await page.getByLabel("Reason").fill("It was vague");
    await it.say("ann", "t0", "edit", "Hers?");
    await page.button("Save the brief").click();
    await page.shows("has changed since you read it, so nothing was saved");
    const changed = page.getByRole("region", { name: "The changed brief" });
    await changed.getByText("Hers?").waitFor();
    expect([(await it.task()).prompt, await page.getByLabel("New brief").inputValue()]).toEqual(["Hers?", "Mine?"]);

    await page.button("Keep editing, to replace it").click();
    await page.button("Save the brief").click();
    await page.shows("me edited the brief");
    expect((await it.task()).prompt).toBe("Mine?");
    await page.button("Undo the edit").dblclick({ delay: 100 });
    await page.shows("ann edited the brief");
    await page.locator("details pre", { hasText: "Hers?" }).waitFor();
    expect([(await it.task()).prompt, await changed.count()]).toEqual(["Hers?", 0]);
  });

  test("a double click stores one label, however soon the next thing is shown, and a label can be undone", async () => {
    using it = writtenQuestions();
    it.answer("direct:one", [1, 1, 1]);
    await using page = await open(it, "screen=curate&mode=scores");
    const first = await workOn(page);
    await page.button("Right").click();
    await page.shows("You chose “Right”");
    expect(await workOn(page)).not.toBe(first);
    await page.button("Right").hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.button("Undo").click();
    await page.shows(first);
    await page.link("Score anonymous work 0 of 3").waitFor();
    expect(fieldsOf(it, "sort")).toEqual(["score", "undo"]);

    await page.link(/^Tasks/).click();
    await page.getByLabel("Reason").fill("Too easy");
    await page.button("Reject").dblclick();
    await page.shows("You rejected “What does part 0 do?”");
    await page.link("part 0").click();
    await page.button("Undo my label").click();
    await page.link("Tasks 0 of 3").waitFor();
    expect([fieldsOf(it, "sort").slice(2), (await it.task()).decision]).toEqual([["task", "undo"], null]);
  });

  test.each([
    ["alone", false, {}],
    ["alone, under a subset", false, { only: "sound" }],
    ["beside another, under a subset", true, { since: "2020" }],
  ])("a benchmark stays on the page when its last task is rejected: %s", async (_name, hasOther, options) => {
    using it = writtenQuestions(1);
    it.answer("direct:one", [1]);
    if (hasOther) await storeScores(it.store, 1, [], { name: "other" });
    await using page = await open(it, "screen=curate&benchmark=qa", options);
    await page.getByLabel("Reason").fill("Too easy");
    await page.button("Reject").click();
    await page.shows("✕ rejected");
    await page.reload();
    await page.link("Matrix").click();
    await page.shows("0 tasks");
    await page.link("Summary").click();
    await page.locator(".verdict").waitFor();
    expect([await page.locator("h1").innerText(), await page.getByRole("alert").count()]).toEqual(["qa", 0]);
    await page.link("Curate").click();
    await page.button("Undo my label").click();
    await page.link("Matrix").click();
    await page.shows(/^1 task$/);
  });

  test("an import says how many labels matched no task, and its errors name the user's file", async () => {
    using theirs = writtenQuestions(3);
    for (const task of ["t0", "t1", "t2"]) await theirs.say("ann", task, "task", "accept");
    const lines = theirs.labels().map((label) => JSON.stringify(label));
    using it = writtenQuestions(1);
    await using page = await open(it, "screen=curate");
    const upload = (name, rows) =>
      page
        .getByLabel("Import labels")
        .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(rows.join("\n")) });
    await upload("from ann $&.jsonl", [lines[0], "{"]);
    await page.shows(/^from ann \$&.jsonl, line 2: this is not valid JSON/);
    await upload("strange.jsonl", lines.slice(1));
    await page.shows(/^No label in strange.jsonl is about a task of "qa"/);
    await upload("ann.jsonl", lines);
    await page.shows("Added 3 labels. 2 labels matched no task");
  });

  test("the blind sample leaves out rejected tasks, and shows others' scores only after one's own", async () => {
    using it = writtenQuestions(2);
    it.answer("direct:one", [1, 1]);
    await it.say("ann", "t0", "task", "reject");
    const { scores } = await it.trial.viewer().worklist("qa", { person: "ann" });
    await it.say("ann", "t1", "score", "0", { subject: scores[0].subject });
    await it.say("bob", "t1", "score", "1", { subject: scores[0].subject });
    await using page = await open(it, "screen=curate&mode=scores");
    await page.shows("Answer 1.1 to t1");
    const sample = page.getByRole("region", { name: "The sample" });
    expect(await sample.innerText()).toMatch(/^1 of 1(?!.*(ann|bob|dispute))/s);
    await page.button("Half right").click();
    await sample.getByText("ann: Wrong").waitFor();
  });

  test("the link to a disputed ruling opens that attempt, with the form that settles it", async () => {
    using it = writtenQuestions();
    it.answer("direct:best", times(3, [1, 1]));
    const run = it.answer("direct:worst", times(3, [0, 0]));
    const { attempts } = await it.trial.viewer().task("qa", "t1");
    const [{ subject }] = attempts.find((entry) => entry.run === run && entry.attempt === 2).rulings;
    await it.say("ann", "t1", "ruling", "1", { subject });
    await it.say("bob", "t1", "ruling", "0.5", { subject });
    await using page = await open(it, "screen=curate");
    await page.getByRole("region", { name: "Disputed rulings" }).getByRole("link").click();
    await page.shows("In dispute.");
    expect(await workOn(page)).toBe("Answer 2.2 to t1");
    await page.getByRole("radio", { name: "100.0%" }).check();
    await page.getByLabel("Reason").fill("Ann is right");
    await page.button("Save").click();
    await page.shows("me overruled the judge: Ann is right");
    await page.button("Undo my label").click();
    await page.shows("In dispute.");
  });
});
