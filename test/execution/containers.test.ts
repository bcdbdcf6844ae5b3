import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Images } from "../../src/execution/sandboxes/containers/images.ts";
import { forEachEngine } from "../support/engines.ts";
import { folder, writeFiles } from "../support/repo.ts";

const limits = { seconds: 60, memoryMb: 300, outputMb: 1 };

forEachEngine("task images", (engine) => {
  const IMAGE = "localhost/task:1";
  const withImage = async () => {
    const files = { "testbed/built.so": "built", "testbed/.git/packed-refs": "the fix" };
    const stdin = execFileSync("tar", ["-C", writeFiles(folder(), files), "-c", "."]);
    await engine.ask(["import", "--change=ENV PATH=/own/bin", "--change=ENV A=b=c", "-", IMAGE], { stdin });
  };

  test("an agent gets the image's checkout with what was built there, its variables, and no history", async () => {
    await withImage();
    const images = new Images(engine, { folder: folder(), hidden: [] });
    const ready = await images.forAgent({ name: IMAGE, workdir: "/testbed" }, undefined);
    await using box = ready.box;
    expect(readFileSync(join(box.host("repo"), "built.so"), "utf8")).toBe("built");
    expect(existsSync(join(box.host("repo"), ".git"))).toBe(false);
    expect([ready.attachment.path.at(-1), ready.attachment.variables.A]).toEqual(["/own/bin", "b=c"]);
    await expect(engine.provide("--privileged")).rejects.toThrow("is no name of an image");
  });

  test("a container that cannot start is our fault, and no exit status of the command", async () => {
    await withImage();
    // The image has no shell.
    const images = new Images(engine, { folder: folder(), hidden: [] });
    await using box = await images.forTests({ name: IMAGE, workdir: "/testbed" }, ["--network=none"], undefined);
    await expect(box.exec({ argv: ["true"], env: {}, limits })).rejects.toMatchObject({ code: "sandbox-failed" });
  });

  test("the containers of a killed process are removed, and those of a living one are not", async () => {
    await withImage();
    const owned = (pid) => engine.ask(["create", `--label=repotrial.owner=${hostname()}:${pid}`, IMAGE, "x"]);
    const ids = [await owned(spawnSync("true").pid), await owned(process.pid)];
    await engine.removeOrphans();
    const left = await Promise.all(ids.map((id) => engine.inspect("container", id)));
    await engine.ask(["rm", ids[1]]);
    expect(left.map(Boolean)).toEqual([false, true]);
  });
});
