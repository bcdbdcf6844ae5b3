import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { environmentFolder } from "../../src/execution/sandboxes/sandbox.ts";
import { EarlierBuilds } from "../../src/execution/workspace/earlier-builds.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

test.each([
  ["after", "a.rs", true],
  ["after", "a.c", false],
  ["before", "a.rs", false],
])("whether the side %s, with a change to %s, gets what was compiled after the fix is %s", async (side, path, gets) => {
  const repo = new Repo();
  const workspaceOf = async (files) => {
    const top = folder();
    return {
      box: { host: (name) => join(top, name), inside: (name) => `/${name}` },
      tree: await repo.repository.tree(repo.commit("Edit", files)),
      projects: [{ root: "", ecosystem: { extensions: /\.rs$/ }, attachment: { compiled: [] } }],
      [Symbol.asyncDispose]: async () => {},
    };
  };
  const earlier = await workspaceOf({ "a.rs": "1", "a.c": "1" });
  const heir = await workspaceOf({ [path]: "2" });
  writeFiles(earlier.box.host(environmentFolder(0)), { compiled: "" });
  await using builds = new EarlierBuilds();
  await builds.keep("after", earlier);
  await builds.handTo(side, heir);
  expect(existsSync(join(heir.box.host(environmentFolder(0)), "compiled"))).toBe(gets);
});
