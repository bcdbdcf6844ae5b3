import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { processSandbox } from "../../src/execution/sandboxes/process-sandbox.ts";
import { Shell } from "../../src/execution/workspace/shell.ts";
import { officialGrader } from "../../src/formats/swe-bench/grader.ts";
import { sweBenchImporter } from "../../src/formats/swe-bench/import-instance.ts";
import { Settings } from "../../src/settings/settings.ts";
import { Store } from "../../src/store/store.ts";
import { suite } from "../support/needs.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { calculatorSet } from "../support/swe-bench.ts";

const set = calculatorSet();
const eval_script = set.row(1).eval_script.replace(/^(source|cd|npm) .*\n/gm, "");
const withBody = (body) => set.patch({ "src/add.js": set.source(body) });

/** Prepares a task for its image, and gives its grader. A clone with `damage` done to it stands for the image's checkout. */
async function prepared(damage = {}, row = { eval_script }) {
  const store = new Store(folder());
  onTestFinished(() => store.close());
  const { blobs } = store;
  async function inImage() {
    const box = await processSandbox.open();
    execFileSync("git", ["clone", "--quiet", set.repo.path, box.host("repo")]);
    writeFiles(box.host("repo"), damage);
    execFileSync("git", ["add", "--all"], { cwd: box.host("repo") });
    const limits = { seconds: 120, memoryMb: 2048, outputMb: 8 };
    return new Shell(box, { isolation: "process", limits, path: process.env.PATH.split(":") });
  }
  const tools = { blobs, repository: set.repo.repository, testbed: { hasImages: true, inImage } };
  const imported = await sweBenchImporter
    .open("set", { blobs, complaint: {} })({ value: set.row(1, row) })
    .read();
  const { task } = await officialGrader.prepare(imported.task, tools, Settings.parse({}));
  return async (patch) => officialGrader.grade(task, { patch: await blobs.put(patch) }, tools);
}

suite("in a task's image", ["patch"], () => {
  test("a patch that is wrong, breaks every test or does not apply scores 0", async () => {
    const grade = await prepared();
    const reasons = [];
    for (const patch of [withBody("b + a"), withBody("a * b"), withBody("("), "nonsense"])
      reasons.push((await grade(patch)).reason);
    expect(reasons).toEqual(["resolved", "tests-fail", "no-report", "patch-did-not-apply"]);
  });

  test.each([
    ["has another checkout", { "src/add.js": null }],
    ["cannot start the tests", { "test/helper.js": "(" }],
    ["fails every test", { "test/helper.js": 'require("../src/add.js").add = () => null;' }],
  ])("that %s, any patch is an error of ours, the real fix included", async (_title, damage) => {
    const grade = await prepared(damage);
    for (const patch of [withBody("b + a"), set.row(1).patch])
      await expect(grade(patch)).rejects.toMatchObject({ code: "gold-fails" });
  });

  test("a script that we wrote must first let the real fix pass", async () => {
    const older = { eval_script: undefined, log_parser: "parse_log_django" };
    await expect(prepared({ "src/add.js": null }, older)).rejects.toMatchObject({ code: "set-aside" });
  });
});
