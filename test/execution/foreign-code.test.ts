import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { isOwnCheckout } from "../../src/context/foreign-code.ts";
import { originOf } from "../../src/exchange/importing/origins.ts";
import { calculator, fixAdd } from "../support/calculator.ts";
import { withVariables } from "../support/model-server.ts";
import { suite } from "../support/needs.ts";
import { library } from "../support/product.ts";
import { valkey } from "../support/queue-servers.ts";
import { folder } from "../support/repo.ts";

const REFUSAL = { code: "no-sandbox", next: expect.stringContaining("--unsandboxed") };

test("with no sandbox, a URL and an archive are installed only on the user's word, and in an empty home", async () => {
  const trace = join(folder(), "trace");
  const install = `mkdir node_modules; echo "<$DEPLOY> <$(ls "$HOME")>" >"${trace}"`;
  const settings = { sandbox: "process", environment: { install, node: process.versions.node } };
  const home = folder();
  writeFileSync(join(home, "notes.txt"), "");
  using _ = withVariables({ DEPLOY: "a-token", HOME: home });
  const repo = calculator();
  fixAdd(repo);
  const url = pathToFileURL(repo.path).href;

  using ours = library(settings, { cache: folder() });
  await expect(ours.build(url)).rejects.toMatchObject(REFUSAL);
  await expect(ours.try(url, {})).rejects.toMatchObject(REFUSAL);
  expect(existsSync(trace)).toBe(false);
  const { tasks } = await ours.build(url, { unsandboxed: true });
  expect(readFileSync(trace, "utf8")).toBe("<> <>\n");
  await expect(ours.run("fix", { agents: ["gold"] })).rejects.toMatchObject(REFUSAL);

  // The user's own checkout needs no flag. The same tasks do once they have been through an archive.
  await ours.build(repo.path);
  const archive = join(folder(), "fix.repotrial");
  await ours.export("fix", { format: "archive", output: archive });
  using theirs = library(settings, { cache: folder() });
  await theirs.import(archive, { repositories: { project: repo.path } });
  const predictions = join(folder(), "predictions.jsonl");
  writeFileSync(predictions, JSON.stringify({ instance_id: tasks[0].id, model_name_or_path: "m", model_patch: "" }));
  writeFileSync(trace, "");
  await expect(theirs.run("fix", { agents: ["gold"] })).rejects.toMatchObject(REFUSAL);
  await expect(theirs.grade("fix", { predictions: "gold" })).rejects.toMatchObject(REFUSAL);
  await expect(theirs.grade("fix", { predictions })).rejects.toMatchObject(REFUSAL);
  await expect(theirs.audit("fix", {})).rejects.toMatchObject(REFUSAL);
  await theirs.audit("fix", { quick: true });
  expect(readFileSync(trace, "utf8")).toBe("");
  const { benchmarks } = await theirs.grade("fix", { predictions: "gold", unsandboxed: true });
  expect(benchmarks[0].runs[0].metrics.resolved.value).toBe(1);
});

suite("a worker with no sandbox", ["valkey"], () => {
  test("installs a URL only on the word of its own user", async () => {
    const repo = calculator();
    fixAdd(repo);
    await using server = await valkey();
    const buildWith = async (unsandboxed) => {
      const stopper = new AbortController();
      using machine = library({ sandbox: "process" }, { queue: server.url, cache: folder(), signal: stopper.signal });
      using coordinator = library({ sandbox: "process" }, { queue: server.url });
      const working = machine.worker({ unsandboxed });
      try {
        return await coordinator.build(pathToFileURL(repo.path).href, { unsandboxed: true });
      } finally {
        stopper.abort();
        await working;
      }
    };
    await expect(buildWith(false)).rejects.toMatchObject(REFUSAL);
    expect((await buildWith(true)).tasks).toHaveLength(1);
  });
});

test("a data set's repository, and an archive's commits in a store, are not the user's own checkout", () => {
  const own = { id: "a".repeat(40), name: "team/project", location: "/code/project" };
  expect(isOwnCheckout(own)).toBe(true);
  expect(isOwnCheckout(originOf(own.name, own.location, new Map()))).toBe(false);
  expect(isOwnCheckout({ ...own, location: "/store/repositories/0123456789abcdef.git" })).toBe(false);
  expect(isOwnCheckout({ ...own, location: "git@forge.test:team/project" })).toBe(false);
});
