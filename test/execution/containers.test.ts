import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createBoxFolders } from "../../src/execution/sandboxes/box-folders.ts";
import { containerFor } from "../../src/execution/sandboxes/containers/container-box.ts";
import { planBox, probeEngine } from "../../src/execution/sandboxes/containers/container-sandbox.ts";
import { Engine } from "../../src/execution/sandboxes/containers/engine.ts";
import { Images } from "../../src/execution/sandboxes/containers/images.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { suite } from "../support/needs.ts";
import { folder, writeFiles } from "../support/repo.ts";

const limits = { seconds: 60, memoryMb: 300, outputMb: 1 };

suite("what Podman can do without starting a container", ["podman"], () => {
  const engine = new Engine("podman", findProgram("podman"));
  const IMAGE = "localhost/task:1";
  const withImage = async () => {
    const files = { "testbed/built.so": "built", "testbed/.git/packed-refs": "the fix" };
    const stdin = execFileSync("tar", ["-C", writeFiles(folder(), files), "-c", "."]);
    await engine.ask(["import", "--change=ENV PATH=/own/bin", "--change=ENV A=b=c", "-", IMAGE], { stdin });
  };

  test("a command's container is confined, sees only its mounts, and keeps variables off the command line", async () => {
    const shown = writeFiles(join(folder(), 'a, "b"'), { tool: "", "secret/key": "" });
    await using root = await createBoxFolders(folder(), undefined);
    const plan = await planBox(engine, root.path, [join(shown, "secret")]);
    const command = { argv: ["true"], env: { KEY: "hush" }, limits, mounts: [shown], isReadOnly: true };
    const made = await engine.create(await containerFor(root.path, plan, command, "script"));
    const container = await engine.inspect("container", made.name);
    await made[Symbol.asyncDispose]();

    expect(container.HostConfig).toMatchObject({
      NetworkMode: "none",
      ReadonlyRootfs: true,
      Privileged: false,
      PidsLimit: 4096,
      Memory: 300 * 2 ** 20,
      SecurityOpt: expect.arrayContaining(["no-new-privileges"]),
    });
    expect(container.EffectiveCaps ?? []).toEqual([]);
    const mounts = Object.fromEntries(container.Mounts.map((mount) => [mount.Destination, mount]));
    const written = container.Mounts.flatMap(({ RW, Source }) => (RW ? Source : []));
    expect(written.filter((path) => !path.startsWith(root.path))).toEqual([]);
    expect([shown, "/usr", "/work/repo", "/work/tools", "/work/out"].map((path) => mounts[path].RW)).toEqual([
      false,
      false,
      false,
      false,
      true,
    ]);
    expect(readdirSync(mounts[join(shown, "secret")].Source)).toEqual([]);
    expect(JSON.stringify(container)).not.toContain("hush");
    expect(statSync(join(root.path, "tools/script")).mode & 0o077).toBe(0);
    expect(await engine.inspect("container", made.name)).toBeUndefined();
  });

  test("an install's container has the machine's network, and may write to the folders that it is given", async () => {
    const own = folder();
    await using root = await createBoxFolders(folder(), undefined);
    const command = { argv: ["true"], env: {}, limits, writable: [own], hasNetwork: true };
    const made = await engine.create(
      await containerFor(root.path, await planBox(engine, root.path, []), command, "script"),
    );
    const container = await engine.inspect("container", made.name);
    await made[Symbol.asyncDispose]();

    expect(container.HostConfig).toMatchObject({ NetworkMode: "host", ReadonlyRootfs: true });
    const written = container.Mounts.flatMap(({ RW, Source }) => (RW ? Source : []));
    expect(written.filter((path) => !path.startsWith(root.path))).toEqual([own]);
  });

  test("an agent gets the image's checkout with what was built there, its variables, and no history", async () => {
    await withImage();
    const images = new Images(engine, { folder: folder(), hidden: [] });
    const ready = await images.forAgent({ name: IMAGE, workdir: "/testbed" }, undefined);
    await using box = ready.box;
    expect(readFileSync(join(box.host("repo"), "built.so"), "utf8")).toBe("built");
    expect(existsSync(join(box.host("repo"), ".git"))).toBe(false);
    expect([ready.attachment.path.at(-1), ready.attachment.variables.A]).toEqual(["/own/bin", "b=c"]);
    await expect(engine.provide("--privileged", undefined)).rejects.toThrow("is no name of an image");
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

test("an engine that does not answer is of no use, and says why", async () => {
  const files = { docker: { executable: "#!/bin/sh\necho 'no daemon' >&2\nexit 1\n" } };
  const engine = new Engine("docker", join(writeFiles(folder(), files), "docker"));
  expect(await probeEngine(engine, { folder: folder(), hidden: [] })).toBe("docker ps failed: no daemon");
});
