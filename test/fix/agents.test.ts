import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { add, calculator, fixAdd } from "../support/calculator.ts";
import { suite } from "../support/needs.ts";
import { onlyTask } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";

const FIX = `echo '${add("a + b").trim()}' > src/add.js`;

function agentSuite(unsandboxed, more) {
  const store = join(folder(), "store");
  const repo = calculator();
  const open = (settings = {}) =>
    new Repotrial({ store, settings: { sandbox: unsandboxed ? "process" : "bubblewrap", ...settings } });
  const context = { store, repo, open, task: undefined, attempt };

  async function attempt(line, options = {}, settings = {}) {
    using trial = open(settings);
    const agent = `cmd:${line}`;
    await trial.run("fix", { agents: [agent], unsandboxed, ...options });
    return (await trial.task("fix", context.task.id)).tasks[0].attempts.find((one) => one.agent === agent);
  }

  beforeAll(async () => {
    fixAdd(repo);
    using trial = open();
    context.task = await onlyTask(trial, repo);
  });

  test("it gets the brief on standard input, the base tree, and none of our variables", async () => {
    process.env.MY_TOKEN = "not-for-agents";
    const { transcript, reason } = await attempt(
      "cat; cat src/add.js test/add.test.js; git log --all --format=%s; env",
    );
    expect(transcript.startsWith(context.task.prompt)).toBe(true);
    expect(transcript).toContain("a - b");
    for (const secret of ["sums", "not-for-agents", context.task.change.slice(0, 10), context.task.base.slice(0, 10)])
      expect(transcript).not.toContain(secret);
    expect(reason).toBe("empty-patch");
  });

  test("a variable that is passed on reaches the agent, and not the store", async () => {
    process.env.AGENT_KEY = "key-4821-abcdef";
    const { transcript, score, submission } = await attempt(
      `echo "$AGENT_KEY" | tee key.js; test "\${#AGENT_KEY}" = 15 && ${FIX}`,
      {
        env: ["AGENT_KEY"],
      },
    );
    expect({ transcript, score }).toEqual({ transcript: "[redacted]\n", score: 1 });
    expect(submission).toContain("+[redacted]\n");
  });

  test("another value of a variable makes another agent", async () => {
    const score = async (operator) => {
      process.env.OPERATOR = operator;
      return (await attempt('echo "exports.add = (a, b) => a $OPERATOR b" > src/add.js', { env: ["OPERATOR"] })).score;
    };
    expect([await score("*"), await score("+")]).toEqual([0, 1]);
  });

  test("a later release of the project in the agent's own installation is pointed out", async () => {
    const root = writeFiles(folder(), {
      "node_modules/agent/cli.js": "",
      "node_modules/calc/package.json": '{ "name": "calc", "version": "2.0.0" }',
    });
    expect((await attempt(`node '${root}/node_modules/agent/cli.js'`)).warnings).toEqual([
      expect.stringContaining("node_modules/calc"),
    ]);
  });

  test("it can run the project's tests, and commit its work", async () => {
    expect(await attempt(`${FIX} && npm test && git commit -qam done`)).toMatchObject({
      score: 1,
      ending: { how: "finished" },
    });
  });

  test("it may answer with a patch instead", async () => {
    expect(
      (
        await attempt(
          `${FIX}; echo "// http://a:b@c" >> src/add.js; git diff; git checkout -q .; echo done > agent.log`,
        )
      ).score,
    ).toBe(1);
  });

  test("what it left is graded when it fails or runs out of time", async () => {
    expect(await attempt(`${FIX}; echo oops >&2; exit 3`)).toMatchObject({
      score: 1,
      ending: { how: "failed", detail: "The agent exited with status 3: oops" },
    });
    expect(await attempt(`${FIX}; sleep 600`, {}, { limits: { seconds: 3 } })).toMatchObject({
      score: 1,
      ending: { how: "time-limit" },
    });
  });

  test("a program that cannot be started is an error, not a zero", async () => {
    expect(await attempt("no-such-agent --go")).toMatchObject({
      outcome: "error",
      score: null,
      reason: "agent-not-started",
    });
    expect((await attempt("no-such-agent | tee log.txt")).outcome).toBe("error");
    expect(await attempt(`${FIX}; no-such-linter`)).toMatchObject({ outcome: "graded", score: 1 });
  });

  test("a script under the home folder runs, and an edited script is another agent", async () => {
    const name = `agent-${unsandboxed}.js`;
    const script = (body) => ({
      executable: `#!/usr/bin/env node\nrequire("fs").writeFileSync("src/add.js", ${JSON.stringify(add(body))});`,
    });
    writeFiles(process.env.HOME, { [`bin/${name}`]: script("a * b") });
    expect(await attempt(`~/bin/${name}`)).toMatchObject({ reason: "tests-fail" });
    writeFiles(process.env.HOME, { [`bin/${name}`]: script("a + b") });
    expect(await attempt(`~/bin/${name}`)).toMatchObject({ reason: "resolved" });
  });

  test("repeated attempts each run, once", async () => {
    using trial = open({ agents: { random: { command: "node -p 'Math.random()' > note.txt" } } });
    const submissions = async (attempts, fresh = false) => {
      const [run] = (await trial.run("fix", { agents: ["random"], attempts, fresh, unsandboxed })).benchmarks[0].runs;
      expect(run).toMatchObject({ agent: "random", isolation: unsandboxed ? "process" : "sandbox", gradedTasks: 1 });
      return (await trial.task("fix", context.task.id)).tasks[0].attempts
        .filter(({ agent }) => agent === "random")
        .map(({ submission }) => submission);
    };
    const two = await submissions(2);
    const three = await submissions(3);
    expect(three.slice(0, 2)).toEqual(two);
    expect(new Set([...three, ...(await submissions(1, true))]).size).toBe(4);
  });

  more(context);
}

suite("an agent as a plain process", [], () =>
  agentSuite(true, ({ open }) => {
    test("it is refused unless that was asked for, while the controls run", async () => {
      using trial = open();
      await expect(trial.run("fix", { agents: ["cmd:true"] })).rejects.toMatchObject({ code: "no-sandbox" });
      expect((await trial.run("fix", { agents: ["gold"] })).benchmarks[0].runs[0]).toMatchObject({
        isolation: "process",
        metrics: { resolved: { value: 1 } },
      });
    });
  }),
);

suite("an agent in the sandbox", ["bubblewrap"], () =>
  agentSuite(false, ({ store, repo, attempt }) => {
    const places = () => [store, repo.path, process.env.REPOTRIAL_CACHE, process.env.HOME];
    const look = () =>
      places()
        .map((place) => `ls -A '${place}'`)
        .join("; ");

    test("it cannot see the store, the clone, the cache or the home folder by naming them", async () => {
      const { transcript } = await attempt(look());
      expect(
        transcript
          .trim()
          .split("\n")
          .map((line) => line.includes("No such file")),
      ).toEqual([true, true, true, true]);
    });

    test("a mount that holds the clone does not show it", async () => {
      const parent = writeFiles(join(repo.path, ".."), { "notes.txt": "visible" });
      const { transcript } = await attempt(`cat '${parent}/notes.txt'; ls -A '${repo.path}'`, { mounts: [parent] });
      expect(transcript).toBe("visible");
      await expect(attempt("true", { mounts: [repo.path] })).rejects.toMatchObject({ code: "barred-mount" });
    });
  }),
);
