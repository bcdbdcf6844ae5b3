import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, readlinkSync, statSync, utimesSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { bubblewrap, probeBubblewrap } from "../../src/execution/sandboxes/bubblewrap.ts";
import { processSandbox } from "../../src/execution/sandboxes/process-sandbox.ts";
import { cloneOrCopy } from "../../src/system/copy.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { withVariables } from "../support/model-server.ts";
import { suite } from "../support/needs.ts";
import { isRunning } from "../support/processes.ts";
import { until } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";

const LIMITS = { seconds: 120, memoryMb: 1024, outputMb: 1 };
const toolchain = dirname(dirname(process.execPath));
const command = (line, more = {}) => ({
  argv: ["/bin/sh", "-c", line],
  env: { PATH: `${toolchain}/bin:/usr/bin:/bin` },
  ...more,
  mounts: [toolchain, ...(more.mounts ?? [])],
  limits: { ...LIMITS, ...more.limits },
});
const options = () => ({ program: findProgram("bwrap"), folder: folder(), hidden: [] });

const sandboxes = [
  ["plain processes", [], () => processSandbox],
  ["the best bubblewrap here", ["bubblewrap"], () => probeBubblewrap(options())],
  ["bubblewrap without overlays", ["bubblewrap"], () => bubblewrap({ ...options(), overlay: false })],
];

for (const [name, needs, make] of sandboxes) {
  suite(name, needs, () => {
    let sandbox = processSandbox;
    beforeAll(async () => {
      sandbox = await make();
    });

    test("runs in the checkout, with its input, status and output", async () => {
      await using box = await sandbox.open();
      expect(await box.exec(command("cat >file; echo é >&2; exit 7", { stdin: "given" }))).toMatchObject({
        code: 7,
        stopped: null,
        output: "é\n",
      });
      expect(readFileSync(join(box.host("repo"), "file"), "utf8")).toBe("given");
    });

    test("inherits no variable", async () => {
      await using box = await sandbox.open();
      expect((await box.exec(command('echo "$REPOTRIAL_CACHE$HOME"'))).output).toBe("\n");
    });

    test("the loader's variables reach the command, and not the sandbox's own program", async () => {
      await using box = await sandbox.open();
      const { output } = await box.exec(
        command('echo "[$LD_DEBUG]"', { env: { PATH: "/usr/bin:/bin", LD_DEBUG: "libs" } }),
      );
      expect(output).toContain("[libs]");
      expect(output).not.toMatch(/program: \S*bwrap/);
    });

    test("writes to the environment last for the box, and never reach the original", async () => {
      const environment = writeFiles(folder(), { "lib/a": "original" });
      await using box = await sandbox.open([environment]);
      await using other = await sandbox.open([environment]);
      await box.exec(command(`printf changed >'${box.inside("env")}/lib/a'`));
      expect((await box.exec(command(`cat '${box.inside("env")}/lib/a'`))).output).toBe("changed");
      expect((await other.exec(command(`cat '${other.inside("env")}/lib/a'`))).output).toBe("original");
      expect(readFileSync(join(environment, "lib/a"), "utf8")).toBe("original");
    });

    test.each([
      ["time", "sleep 600", { seconds: 0.3 }],
      ["output", "yes", {}],
      ["memory", "node -e 'const kept = Buffer.alloc(3e8, 1); setInterval(() => kept, 50)' & wait", { memoryMb: 150 }],
    ])("stops a command at its %s limit", async (stopped, line, limits) => {
      await using box = await sandbox.open();
      const exit = await box.exec(command(line, { limits }));
      expect(exit.stopped).toBe(stopped);
      expect(exit.output.length).toBeLessThan(300_000);
    });

    test("nothing outlives a command, not even a daemon", async () => {
      const sleeper = `sleep 9${randomInt(1e6)}`;
      const daemon = `require("child_process").spawn("sh", ["-c", "${sleeper}"], { detached: true, stdio: "inherit" }).unref()`;
      await using box = await sandbox.open();
      expect((await box.exec(command(`${sleeper} & node -e '${daemon}'`))).code).toBe(0);
      expect(isRunning(sleeper)).toBe(false);
    });

    test("an abort ends the command and throws", async () => {
      await using box = await sandbox.open();
      const stopper = new AbortController();
      const running = box.exec(command("touch started; sleep 600", { signal: stopper.signal }));
      await until(() => existsSync(join(box.host("repo"), "started")));
      stopper.abort(new Error("enough"));
      await expect(running).rejects.toThrow("enough");
    });

    test("a box is removed, also what was made unreadable", async () => {
      const box = await sandbox.open();
      await box.exec(command("mkdir -p a/b && touch a/b/c && chmod 0 a/b a"));
      await box[Symbol.asyncDispose]();
      expect(existsSync(dirname(box.host("repo")))).toBe(false);
    });

    if (needs.length === 0) return;

    test("has its own loopback, and cannot reach ours", async () => {
      const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
      await once(server, "listening");
      await using box = await sandbox.open();
      const connect = `net.connect(${server.address().port}, "127.0.0.1", () => process.exit(console.log("reached"))).on("error", (error) => console.log(error.code))`;
      const { output } = await box.exec(command(`node -e '${connect}'`));
      server.close();
      expect(output).toBe("ECONNREFUSED\n");
    });

    test("sees only its mounts, read-only, less what is hidden, and no other box", async () => {
      const shown = writeFiles(folder(), {
        tool: "tool",
        "secret/key": "key",
        "secret/agent": "agent",
        "etc/npmrc": "token",
      });
      await using other = await sandbox.open();
      await using box = await sandbox.open();
      const line = `cd '${shown}'; cat tool secret/* etc/npmrc; touch tool || echo ro; touch ${box.inside("tools")}/x || echo ro; ls '${other.host("repo")}' || echo gone`;
      const mounts = [shown, join(shown, "secret/agent")];
      const { output } = await box.exec(
        command(`exec 2>/dev/null; ${line}`, { mounts, hidden: [join(shown, "secret")] }),
      );
      expect(output).toBe("toolagentro\nro\ngone\n");
    });
  });
}

test("a sandbox that cannot start is our fault, and no exit status of the command", async () => {
  const program = join(
    writeFiles(folder(), { bwrap: { executable: "#!/bin/sh\necho 'no user namespaces' >&2\nexit 1\n" } }),
    "bwrap",
  );
  expect(await probeBubblewrap({ ...options(), program })).toBe("The sandbox did not start: no user namespaces");
});

test("where AppArmor restricts user namespaces, the refusal comes with a profile for bubblewrap", async () => {
  const files = writeFiles(folder(), {
    bwrap: { executable: "#!/bin/sh\necho 'setting up uid map: Permission denied' >&2\nexit 1\n" },
    restricted: "1\n",
    allowed: "0\n",
  });
  const problemWith = (file) => probeBubblewrap({ ...options(), program: join(files, "bwrap") }, join(files, file));
  expect(await problemWith("restricted")).toMatch(/profile bwrap ".*\/bwrap" .*userns.*apparmor_parser/);
  expect(await problemWith("allowed")).not.toContain("AppArmor");
});

test("a plain process can make a Unix socket in its temporary folder, however long ours is", async () => {
  using _long = withVariables({ TMPDIR: join(folder(), "t".repeat(60)) });
  let temporary = "";
  {
    await using box = await processSandbox.open();
    temporary = box.inside("tmp");
    const socket = join(temporary, "pymp-12345678-listener-12345678");
    const listen = `net.createServer().listen(process.argv[1], () => process.exit(fs.existsSync(process.argv[1]) ? 0 : 1))`;
    expect(await box.exec(command(`node -e '${listen}' ${socket}`))).toMatchObject({ code: 0 });
  }
  expect(existsSync(temporary)).toBe(false);
});

test.each(["linux", "darwin"])("a copy made as on %s keeps links and times", async (platform) => {
  const from = writeFiles(folder(), { "lib/a.py": "a", link: { link: "lib/a.py" } });
  utimesSync(join(from, "lib/a.py"), 1000, 1000);
  const to = join(folder(), "copy");
  await cloneOrCopy(from, to, platform);
  expect([readlinkSync(join(to, "link")), statSync(join(to, "link")).mtimeMs]).toEqual(["lib/a.py", 1_000_000]);
});
