import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { bubblewrap, probeBubblewrap } from "../../src/execution/sandboxes/bubblewrap.ts";
import { processSandbox } from "../../src/execution/sandboxes/process-sandbox.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { suite } from "../support/needs.ts";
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
const isRunning = (text) => spawnSync("ps", ["-Aww", "-o", "command="], { encoding: "utf8" }).stdout.includes(text);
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
