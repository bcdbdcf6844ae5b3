import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { hostname } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Engine } from "../../src/execution/sandboxes/containers/engine.ts";
import { Images } from "../../src/execution/sandboxes/containers/images.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { BASE_IMAGE, buildImage, forEachEngine, withEngine } from "../support/engines.ts";
import { withVariables } from "../support/model-server.ts";
import { isRunning } from "../support/processes.ts";
import { until } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";

const TASK = { name: "localhost/task:1", workdir: "/testbed" };
const LIMITS = { seconds: 120, memoryMb: 300, outputMb: 1 };
const command = (line, more = {}) => ({
  argv: ["/bin/bash", "-c", line],
  env: { PATH: "/usr/bin:/bin" },
  ...more,
  limits: { ...LIMITS, ...more.limits },
});

let built = null;
function buildTaskImage() {
  const Dockerfile = `FROM ${BASE_IMAGE}\nCOPY testbed /testbed\nENV PATH=/usr/bin:/own/bin A=b=c\n`;
  const files = { Dockerfile, "testbed/built.so": "built", "testbed/.git/packed-refs": "the fix" };
  built ??= buildImage(TASK.name, writeFiles(folder(), files));
  return built;
}

/** An engine whose client first runs these shell lines, as a stand-in for one that is set up otherwise. */
function altered({ name }, lines) {
  const client = { executable: `#!/bin/bash\n${lines}\nexec '${findProgram(name)}' "$@"\n` };
  return new Engine(name, join(writeFiles(folder(), { client }), "client"));
}

/** Its machine has none of our folders. */
const elsewhere = (engine) => altered(engine, 'case "$*" in *--mount=*) echo "no such source" >&2; exit 125; esac');

async function listening(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, [Symbol.dispose]: () => server.close() };
}

forEachEngine("a task's image", (engine) => {
  let images = null;
  let ready = null;
  const containers = () =>
    engine.ask(["ps", "--all", "--quiet", `--filter=label=repotrial.owner=${hostname()}:${process.pid}`]);
  beforeAll(async () => {
    await buildTaskImage();
    images = new Images(engine, { folder: folder(), hidden: [] });
    ready = await images.forAgent(TASK, undefined);
  });

  test("gives an agent its checkout with what was built there, its variables, and no history", async () => {
    const { box, attachment } = ready;
    const line = 'cat >file; ls -A; echo "[$A$HOME]é" >&2; exit 7';
    const exit = await box.exec(command(`exec 2>&1; ${line}`, { stdin: "given" }));
    expect(exit).toMatchObject({ code: 7, stopped: null, output: "built.so\nfile\n[]é\n" });
    expect(readFileSync(join(box.host("repo"), "file"), "utf8")).toBe("given");
    expect([attachment.path.at(-1), attachment.variables.A]).toEqual(["/own/bin", "b=c"]);
  });

  test("keeps an agent from our loopback and our proxy's password, and shows only its mounts, read-only", async () => {
    using server = await listening((_request, response) => response.end());
    using _proxy = withVariables({ ftp_proxy: "http://user:hush@127.0.0.1:1" });
    // Podman's service for Docker's client cannot read a comma or a quote in a path.
    const name = engine.name === "podman" ? 'a, "b"' : "a b";
    const shown = writeFiles(join(folder(), name), { tool: "tool\n", "secret/key": "key\n" });
    const lines = [
      `exec 2>/dev/null; cd '${shown}'; cat tool secret/*`,
      `touch tool || touch ${ready.box.inside("tools")}/x || echo read-only`,
      `(: </dev/tcp/127.0.0.1/${server.port}) || echo unreachable`,
      "grep -c hush /proc/1/environ",
    ];
    const { output } = await ready.box.exec(
      command(lines.join("\n"), { mounts: [shown], hidden: [join(shown, "secret")] }),
    );
    expect(output).toBe("tool\nread-only\nunreachable\n0\n");
  });

  test("reports the memory limit, also where the command outlives the process that was killed", async () => {
    const exit = await ready.box.exec(
      command("head -c 200M /dev/zero | tail >/dev/null & wait", { limits: { memoryMb: 30 } }),
    );
    expect(exit).toMatchObject({ code: 0, stopped: "memory" });
  });

  test("ends all that a command started when it is aborted, and leaves no container", async () => {
    const sleeper = `sleep 9${randomInt(1e6)}`;
    const stopper = new AbortController();
    const running = ready.box.exec(command(`setsid ${sleeper} & touch /tmp/started; wait`, { signal: stopper.signal }));
    await until(() => existsSync(join(ready.box.host("tmp"), "started")));
    stopper.abort(new Error("enough"));
    await expect(running).rejects.toThrow("enough");
    expect([isRunning(sleeper), await containers()]).toEqual([false, ""]);
  });

  test("runs tests on its own checkout with no folder shared, and loses none of a long log", async () => {
    await using box = await new Images(elsewhere(engine), { folder: folder(), hidden: [] }).forTests(
      TASK,
      [],
      undefined,
    );
    writeFiles(box.host("tools"), { "eval.sh": 'echo "$A"; cat .git/packed-refs; seq 300000' });
    let log = "";
    const onOutput = (_stream, chunk) => (log += chunk);
    const exit = await box.exec(command(`. ${box.inside("tools")}/eval.sh`, { onOutput, limits: { outputMb: 4 } }));
    const numbers = Array.from({ length: 300_000 }, (_, at) => `${at + 1}\n`).join("");
    expect([exit.code, log === `b=c\nthe fix${numbers}`]).toEqual([0, true]);
  });

  test("removes the containers of a killed process, and not those of a living one", async () => {
    const owned = (pid) => engine.ask(["create", `--label=repotrial.owner=${hostname()}:${pid}`, TASK.name, "x"]);
    const ids = [await owned(spawnSync("true").pid), await owned(process.pid)];
    await engine.removeOrphans();
    const left = await Promise.all(ids.map((id) => engine.inspect("container", id)));
    await engine.ask(["rm", ids[1]]);
    expect(left.map(Boolean)).toEqual([false, true]);
  });

  test("that a registry refuses for its rate limit is named as such, with the remedy", async () => {
    using registry = await listening((request, response) => {
      if (request.url === "/v2/") return response.end("{}");
      const [status, code] = request.url.includes("/limited/") ? [429, "TOOMANYREQUESTS"] : [404, "MANIFEST_UNKNOWN"];
      response.writeHead(status, { "content-type": "application/json", "retry-after": "0" });
      response.end(JSON.stringify({ errors: [{ code, message: "No." }] }));
    });
    const host = `127.0.0.1:${registry.port}`;
    const faultOf = (name) => images.forTests({ ...TASK, name }, [], undefined).catch((error) => error);
    expect(await faultOf(`${host}/limited:1`)).toMatchObject({
      code: "registry-rate-limit",
      retry: false,
      message: expect.stringMatching(`rate limit.*${engine.name} login ${host}.*official.images: false`),
    });
    expect((await faultOf(`${host}/absent:1`)).code).toBe("no-image");
    expect((await faultOf("--privileged")).message).toContain("is not a valid image name");
  });
});

withEngine("podman", "a box in a task's image", (engine) => {
  beforeAll(buildTaskImage);
  const imagesOf = (one, place = folder()) => new Images(one, { folder: place, hidden: [] });

  test.each([
    ["time", "sleep 600", { seconds: 1 }],
    ["output", "yes", {}],
  ])("stops a command at its %s limit", async (stopped, line, limits) => {
    await using box = await imagesOf(engine).forTests(TASK, [], undefined);
    expect((await box.exec(command(line, { limits }))).stopped).toBe(stopped);
  });

  test("that cannot start is our fault, and no exit status of the command", async () => {
    await using box = await imagesOf(engine).forTests(TASK, ["--user=nobody-of-that-name"], undefined);
    await expect(box.exec(command("true"))).rejects.toMatchObject({ code: "sandbox-failed" });
  });

  test("is refused to an agent where the engine cannot see our folders", async () => {
    const place = folder();
    await expect(imagesOf(elsewhere(engine), place).forAgent(TASK, undefined)).rejects.toThrow(
      /share that folder.*no such source/,
    );
    expect(readdirSync(place)).toEqual([]);
  });

  describe("whose container cannot be removed", () => {
    const leftBy = async (line) => {
      const stuck = altered(engine, '[ "$1" != rm ] || { echo "device is busy" >&2; exit 1; }');
      await using box = await imagesOf(stuck).forTests(TASK, [], undefined);
      const stalled = () => isRunning("sleep 8675");
      return await box.exec(command(line, { stalled })).catch((error) => error);
    };
    const removeAsTold = ({ message }) => engine.ask(/`podman (rm .*)`.*device is busy/.exec(message)[1].split(" "));

    test("is a fault if it still runs", async () => {
      const fault = await leftBy("exec sleep 8675");
      await removeAsTold(fault);
      expect(fault.code).toBe("container-left");
    });

    test("keeps its result and warns if it has ended", async () => {
      const warned = once(process, "warning");
      expect(await leftBy("exit 3")).toMatchObject({ code: 3 });
      await removeAsTold((await warned)[0]);
    });
  });
});
