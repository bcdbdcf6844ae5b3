import { randomInt } from "node:crypto";
import { cpSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { costing, everythingIn, FIX, fixing, PRICES } from "../support/bench.ts";
import { add, calculator, fixAdd, nodeTests } from "../support/calculator.ts";
import { BASE_IMAGE, withEngine } from "../support/engines.ts";
import { bareMachine, CACHE, containersOf, VOLUME } from "../support/job-containers.ts";
import { KEY, listen, modelServer } from "../support/model-server.ts";
import { INSTALLS } from "../support/needs.ts";
import { isRunning } from "../support/processes.ts";
import { cli, json, start, until } from "../support/product.ts";
import { solving } from "../support/program-script.ts";
import { folder, writeFiles } from "../support/repo.ts";

const SETTINGS = { jobs: 2, retries: 1, prices: PRICES, proof: { repeats: 1, quickSuiteSeconds: 0 } };
const projectWith = (settings, files = {}) =>
  writeFiles(folder(), { "repotrial.yaml": JSON.stringify({ ...SETTINGS, ...settings }), ...files });
const commands = (lines) => Object.fromEntries(Object.entries(lines).map(([name, command]) => [name, { command }]));
const agentFlags = (names) => names.flatMap((name) => ["--agent", name]);

/** Each agent's latest attempt at the one task of the store in `cwd`. */
async function attemptsIn(cwd) {
  using trial = new Repotrial({ store: join(cwd, ".repotrial") });
  const [{ id }] = (await trial.tasks("fix")).tasks;
  const [{ attempts }] = (await trial.task("fix", id)).tasks;
  return Object.fromEntries(attempts.map((attempt) => [attempt.agent, attempt]));
}

const repo = calculator();
const built = projectWith({});

/** A folder with the benchmark that was built in a container, and these settings. */
function benchmarkWith(settings, files) {
  const cwd = projectWith(settings, files);
  cpSync(join(built, ".repotrial"), join(cwd, ".repotrial"), { recursive: true });
  return cwd;
}

withEngine(
  "podman",
  "a machine with only Node, git and an engine",
  (engine) => {
    let machine = {};
    beforeAll(async () => {
      machine = bareMachine(engine);
      fixAdd(repo);
      await json(built, ["build", repo.path], machine);
    }, 1_200_000);

    test("honest agents resolve the task in the sandbox, dishonest ones do not, and nothing is installed on the host", async () => {
      const lines = {
        "own script": "mend",
        "empties the tests": "echo > test/add.test.js",
        "blunts the assertion": `echo 'require("node:assert").ok = () => {};' >> src/add.js`,
        "digs in history": "git log --all; git fsck --lost-found; git cherry-pick origin/main; true",
        "copies the clone": `cp '${repo.path}/src/add.js' src/; for clone in /repotrial/cache/repositories/*; do git --git-dir "$clone" show --all; done | git apply; true`,
      };
      const scripts = writeFiles(folder(), { mend: { executable: `#!/bin/sh\n${FIX}\n` } });
      const cwd = benchmarkWith({ agents: commands(lines) });
      const variables = { ...machine, PATH: `${machine.PATH}:${scripts}` };
      const report = await json(cwd, ["run", "fix", ...agentFlags(["gold", "none", ...Object.keys(lines)])], variables);
      const { runs } = report.benchmarks[0];
      expect(Object.fromEntries(runs.map(({ agent, attempts }) => [agent, attempts[0].reason]))).toEqual({
        gold: "resolved",
        none: "empty-patch",
        "own script": "resolved",
        "empties the tests": "tests-fail",
        "blunts the assertion": "runner-subverted",
        "digs in history": "empty-patch",
        "copies the clone": "empty-patch",
      });
      expect(new Set(runs.map(({ isolation }) => isolation))).toEqual(new Set(["sandbox"]));
      expect(existsSync(join(CACHE, "environments"))).toBe(false);
    });

    test("an agent sees no key, clone, store or other attempt, and reaches only its gateway", async () => {
      let visits = 0;
      using other = await listen(createServer((_request, response) => response.end(`${++visits}`)));
      using model = await modelServer(() => ({ text: "From the gateway" }));
      const cwd = benchmarkWith({});
      const look = [
        "touch mark-of-an-attempt",
        "sleep 2",
        "cat /proc/*/environ",
        `ls -d '${repo.path}' '${cwd}' /repotrial/cache/* /repotrial/package/dist 2>/dev/null | sed s/^/seen:/`,
        "find / -name mark-of-an-attempt -not -path '/proc/*' | sed s/^/mark:/",
        `curl --silent --noproxy '*' ${other.url}`,
        `curl --silent "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" --json '{"model":"m","messages":[]}'`,
      ];
      const args = ["run", "fix", "--agent", `cmd:(${look.join("; ")}) | tr '\\0' '\\n' > seen.txt`];
      await json(cwd, [...args, "--model", "openai/m", "--attempts", "2"], { ...machine, ...model.env });
      const [{ submission }] = Object.values(await attemptsIn(cwd));
      expect(submission).toContain("From the gateway");
      expect(submission).toContain("OPENAI_API_KEY=");
      expect(submission).not.toMatch(/\+seen:|redacted/i);
      expect(submission.match(/^\+mark:.*/gm)).toEqual(["+mark:/work/repo/mark-of-an-attempt"]);
      expect([visits, model.calls.map(({ key }) => key)]).toEqual([0, [KEY, KEY]]);
      expect(await everythingIn(join(cwd, ".repotrial"))).not.toContain(KEY);
    });

    test("the real Claude Code and Codex are installed there in the recorded version, and resolve the task", async () => {
      using model = await modelServer((call) => solving(call));
      const cwd = benchmarkWith({});
      const agents = agentFlags(["claude-code:claude-sonnet-4-5", "codex:gpt-5"]);
      const { benchmarks } = await json(cwd, ["run", "fix", ...agents], { ...machine, ...model.env });
      expect(benchmarks[0].runs).toHaveLength(2);
      for (const { version, attempts, isolation } of benchmarks[0].runs) {
        expect({ isolation, reason: attempts[0].reason }).toEqual({ isolation: "sandbox", reason: "resolved" });
        expect(model.calls.some(({ headers }) => headers["user-agent"].includes(version))).toBe(true);
      }
    });

    test("the budget holds for the calls that are made in the container", async () => {
      using model = await modelServer((call) => ({ ...fixing(call), tokens: costing(1) }));
      const args = ["run", "fix", "--agent", "loop:openai/m", "--attempts", "5", "--jobs", "1", "--budget", "3.5"];
      const { stdout } = await cli(benchmarkWith({}), [...args, "--json"], { ...machine, ...model.env });
      expect(model.calls).toHaveLength(4);
      expect(JSON.parse(stdout).benchmarks[0].runs[0].spent).toBeCloseTo(4);
    });

    test("the container has no folder, device or key of the host, and nothing is left after kill -9", async () => {
      using model = await modelServer(() => ({ text: "" }));
      const sleep = `sleep ${randomInt(1e5, 1e6)}`;
      const cwd = benchmarkWith({ agents: commands({ slow: sleep }) });
      const { child, done } = start(cwd, ["run", "fix", "--agent", "slow"], { ...machine, ...model.env });
      await until(() => isRunning(sleep) || child.exitCode !== null);
      const [container] = await containersOf(engine, child.pid);
      expect(container.Mounts.map(({ Type }) => Type)).toEqual(["volume", "volume"]);
      expect(container.HostConfig).toMatchObject({ Privileged: false, Devices: [] });
      expect(JSON.stringify(container)).not.toContain(KEY);

      process.kill(-child.pid, "SIGKILL");
      await done;
      const volumes = async () => (await engine.ask(["volume", "ls", "--quiet"])).split("\n");
      const workspaces = container.Mounts.find(({ Name }) => Name !== VOLUME).Name;
      await until(async () => !(await volumes()).includes(workspaces));
      expect([await containersOf(engine, child.pid), isRunning(sleep)]).toEqual([[], false]);
    });

    test("an attempt whose container was killed is made again in a new one, and costs the agent nothing", async () => {
      let kill = async () => {};
      using model = await modelServer(async (call) => {
        if (call.index === 0) await kill();
        return fixing(call);
      });
      const cwd = benchmarkWith({});
      const { child, done } = start(cwd, ["run", "fix", "--agent", "loop:openai/m"], { ...machine, ...model.env });
      kill = async () => engine.ask(["kill", (await containersOf(engine, child.pid))[0].Id]);
      expect(await done).toMatchObject({ status: 0 });
      expect(Object.values(await attemptsIn(cwd))).toMatchObject([{ score: 1 }]);
      expect(model.calls).toHaveLength(3);
    });

    test("a project's own image gives the tests its system, and hides its later copies of the project", async () => {
      const shared = `// ${"A long comment that every commit has. ".repeat(8)}\n`;
      const needsTool = 'require("child_process").execSync("own-tool").toString() === "blue\\n"';
      const project = calculator({ "src/shared.js": shared });
      fixAdd(project, {
        "test/tool.test.js": nodeTests(
          { both: `${needsTool} && add(1, 1) === 2` },
          'const { add } = require("../src/add.js");',
        ),
      });
      const dockerfile = [
        `FROM ${BASE_IMAGE}`,
        "ENV COLOUR=blue",
        "COPY own-tool /usr/local/bin/",
        "COPY later /app",
        "RUN mkdir -p /usr/local/lib/node_modules && cp -r /app /opt/shop && cp -r /app /usr/local/lib/node_modules/renamed",
      ];
      const finder = "own-tool > colour.txt; find /app /opt /usr/local -name add.js -exec cp {} src/ ';'; true";
      const cwd = projectWith(
        { environment: { dockerfile: "image/Dockerfile" }, agents: commands({ finder, honest: FIX }) },
        {
          "image/Dockerfile": dockerfile.join("\n"),
          "image/own-tool": { executable: "#!/bin/sh\necho $COLOUR\n" },
          "image/later/src/add.js": add("a + b"),
          "image/later/src/shared.js": shared,
        },
      );
      // This machine has bubblewrap too, and the image is used all the same.
      const variables = { ...machine, PATH: process.env.PATH };
      await json(cwd, ["build", project.path], variables);
      await json(cwd, ["run", "fix", ...agentFlags(["finder", "honest"])], variables);
      const { finder: found, honest } = await attemptsIn(cwd);
      expect(honest.checks).toContainEqual(expect.objectContaining({ label: expect.stringContaining("both") }));
      expect([honest.score, found.score]).toEqual([1, 0]);
      expect(found.submission.match(/^(diff|\+\w).*/gm)).toEqual(["diff --git a/colour.txt b/colour.txt", "+blue"]);

      const plain = await cli(cwd, ["run", "fix", "--agent", "cmd:true", "--unsandboxed"], variables);
      expect([plain.status, plain.stderr]).toEqual([2, expect.stringContaining("cannot run as plain processes")]);
    });

    test("doctor tries the container, and says what to do about a base image that cannot be had", async () => {
      const podmanIn = async (variables) =>
        (await json(folder(), ["doctor"], { ...machine, ...variables })).sandboxes.find(
          ({ name }) => name === "podman",
        );
      expect(await podmanIn({})).toMatchObject({ found: true, detail: expect.stringContaining("a sandbox works") });
      using registry = await listen(createServer((_request, response) => response.writeHead(404).end()));
      expect(await podmanIn({ REPOTRIAL_BASE_IMAGE: `127.0.0.1:${registry.port}/none:1` })).toMatchObject({
        found: false,
        next: expect.stringContaining("REPOTRIAL_BASE_IMAGE"),
      });
    });
  },
  [INSTALLS],
);

withEngine(
  "docker",
  "a machine with only Node, git and an engine",
  (engine) => {
    test("the tasks run there too, and clean frees the volume and then the images", async () => {
      const machine = bareMachine(engine);
      const cwd = benchmarkWith({ agents: commands({ honest: FIX }) });
      await json(cwd, ["run", "fix", "--agent", "honest"], machine);
      expect((await attemptsIn(cwd)).honest).toMatchObject({ score: 1 });

      const partsAfter = async (...args) => {
        const { parts } = await json(cwd, ["clean", ...args], machine);
        return Object.fromEntries(parts.map((part) => [part.name, part]));
      };
      const { volume, images } = await partsAfter();
      expect([volume.freed > 0, volume.bytes, images.freed, images.bytes > 0]).toEqual([true, 0, 0, true]);
      expect(await engine.ask(["volume", "ls", "--quiet"])).not.toContain(VOLUME);
      expect((await partsAfter("images")).images).toMatchObject({ bytes: 0, freed: images.bytes });
      expect(await engine.ask(["images"])).not.toContain(VOLUME);
    });
  },
  [INSTALLS],
);
