import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { everythingIn, FIX, fixing, scriptedBench } from "../support/bench.ts";
import { KEY, listen } from "../support/model-server.ts";
import { LEVEL, suite } from "../support/needs.ts";
import { cli, start, until } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";

const fixingEitherWay = (call) => (call.tools.length > 0 ? fixing(call) : { text: FIX });

const open = scriptedBench();

function processList() {
  if (!existsSync("/proc/self")) return execFileSync("ps", ["-Aww", "-o", "command="]).toString();
  const lines = readdirSync("/proc").map((pid) => {
    try {
      return /^\d+$/.test(pid) ? readFileSync(`/proc/${pid}/cmdline`, "utf8") : "";
    } catch {
      return "";
    }
  });
  return lines.join("\n").replaceAll("\0", " ");
}

/** An agent that streams one reply, and runs it. Like some real ones, it exits with status 0 whatever happens. */
const CLIENT = `cmd:node '${join(
  writeFiles(folder(), {
    "agent.mjs": `import { execSync } from "node:child_process";
      const { OPENAI_BASE_URL: url, REPOTRIAL_MODEL: model } = process.env;
      try {
        const response = await fetch(url + "/chat/completions", { method: "POST", body: JSON.stringify({ model, stream: true }) });
        const chunks = (await response.text()).match(/\\{.*/g).map((line) => JSON.parse(line));
        execSync(chunks.map(({ choices }) => choices[0].delta.content).join(""), { stdio: "inherit" });
      } catch {}`,
  }),
  "agent.mjs",
)}'`;
const withModel = { models: ["openai/m"] };

describe("an error of ours is never scored, and running again picks it up", () => {
  test.each([
    ["429s", { status: 429 }, "rate-limited"],
    ["500s", { status: 500 }, "model-outage"],
    ["a spent quota", { status: 429, body: { error: { code: "insufficient_quota" } } }, "quota-spent"],
    ["a cut stream", { text: FIX, cut: true }, "model-outage"],
    ["malformed JSON", { status: 200, body: "{" }, "model-outage"],
    ["a refused setting", { status: 400, body: { error: { message: "Unsupported: temperature" } } }, "request-refused"],
  ])("%s", async (_name, fault, reason) => {
    let isMended = false;
    using it = await open((call) => (isMended ? fixingEitherWay(call) : fault), {
      retries: 0,
    });
    const outcomes = async () => (await it.run([CLIENT, "loop"], withModel)).benchmarks[0].runs;
    const failed = {
      errors: 1,
      metrics: { resolved: { value: null } },
      attempts: [{ outcome: "error", score: null, reason }],
    };
    expect(await outcomes()).toMatchObject([failed, failed]);
    isMended = true;
    expect(await outcomes()).toMatchObject(Array(2).fill({ errors: 0, attempts: [{ score: 1 }] }));
  });

  test("a provider that never answers is no timeout of the agent's", async () => {
    using it = await open(() => new Promise(() => {}), { limits: { seconds: 6 } });
    const { runs } = (await it.run([CLIENT, "loop"], withModel)).benchmarks[0];
    expect(runs.map(({ attempts }) => attempts[0].reason)).toEqual(["model-outage", "model-outage"]);
  });

  test("time spent waiting out a rate limit is not the agent's", async () => {
    const wait = { status: 429, headers: { "retry-after": "8" } };
    const script = (call) => (call.index === 0 ? wait : fixingEitherWay(call));
    using it = await open(script, { limits: { seconds: 6 } });
    const { runs } = (await it.run([CLIENT, "loop"], withModel)).benchmarks[0];
    expect(runs.map(({ attempts }) => attempts[0])).toMatchObject(
      Array(2).fill({ score: 1, ending: { how: "finished" } }),
    );
    expect(it.notes).toEqual([expect.stringMatching(/^Retrying\. openai\/m .* 429/)]);
  });

  test("a long outage ends the run", async () => {
    using it = await open(() => ({ status: 503, headers: { "retry-after": "0" } }), { retries: 0, jobs: 1 });
    expect((await it.run("openai/m", { attempts: 20 })).spending).toMatchObject({ stopped: "outage", notStarted: 12 });
  });

  test("a bad key stops the run at once, and is shown nowhere", async () => {
    using it = await open(() => ({ status: 401, body: { error: { message: `Incorrect API key provided: ${KEY}` } } }));
    const args = ["run", "fix", "--agent", CLIENT, "--model", "openai/m", "--attempts", "9", "--jobs", "1", ...LEVEL];
    const { status, stdout, stderr } = await cli(it.cwd, args);
    expect({ status, calls: it.model.calls.length }).toEqual({ status: 1, calls: 1 });
    expect(stderr).toContain("Correct OPENAI_API_KEY");
    expect(stdout + stderr + (await everythingIn(it.store))).not.toContain(KEY);
    expect((await it.trial.report()).benchmarks[0].runs).toEqual([]);
  });
});

describe("a cmd: agent with a model", () => {
  test("is metered, and no key is in its variables, a process list, the store or the report", async () => {
    let processes = "";
    using it = await open(() => {
      processes = processList();
      return { text: `env; env > notes.txt; ${FIX}` };
    });
    const attempt = await it.attempt(CLIENT, withModel);
    expect(attempt).toMatchObject({ score: 1, tokens: it.model.served, cost: 0.001 });
    expect(attempt.transcript).toContain("OPENAI_API_KEY=held-by-the-gateway");
    expect(processes).toContain("agent.mjs");
    const stored = await everythingIn(it.store);
    expect(stored).toContain("held-by-the-gateway");
    expect(processes + stored + JSON.stringify(await it.trial.report())).not.toContain(KEY);
  });

  test("one that hangs and leaves children is ended with them, and what it left is graded", async () => {
    const child = "sleep 86421";
    const detached = `node -e 'require("child_process").spawn("sleep", ["86421"], { detached: true, stdio: "inherit" }).unref()'`;
    using it = await open(
      () => ({ text: `${FIX}; (trap '' TERM HUP; ${child}) & ${detached}; echo started; ${child}` }),
      {
        limits: { seconds: 8 },
      },
    );
    const attempt = await it.attempt(CLIENT, withModel);
    expect(attempt).toMatchObject({
      score: 1,
      ending: { how: "time-limit" },
      transcript: "started\n",
      usage: [{ calls: 1 }],
    });
    expect(processList()).not.toContain(child);
  });

  test("its transcript and its cost are saved as they arrive, and outlive kill -9", async () => {
    using it = await open(() => ({ text: "echo halfway; sleep 600" }));
    const { child, done } = start(it.cwd, ["run", "fix", "--agent", CLIENT, "--model", "openai/gpt-5", ...LEVEL]);
    await until(async () => (await it.detail()).unfinished[0]?.transcript);
    child.kill("SIGKILL");
    await done;
    const [{ events, transcript }] = (await it.detail()).unfinished;
    expect(transcript).toBe("halfway\n");
    expect(events.filter(({ type }) => type === "usage")).toMatchObject([{ usage: it.model.served }]);
  });
});

suite("the sandbox's way out", ["bubblewrap"], () => {
  test("is the gateway alone, and a further host only where it is allowed and recorded", async () => {
    using site = await listen(createServer((_request, response) => response.end("A page.")));
    using it = await open(() => ({ text: "Hi" }));
    const script = `const { request } = require("http");
      const get = (url, path) => new Promise((done) => request(url, { path }, (reply) => done(reply.statusCode)).on("error", () => done("cut off")).end());
      const proxy = process.env.http_proxy;
      Promise.all([get("${it.model.url}"), get("${site.url}"), proxy && get(proxy, "${site.url}")]).then((all) => console.log(all.join()));`;
    const agent = `cmd:node -e '${script}'`;
    expect((await it.attempt(agent, withModel)).transcript).toBe("cut off,cut off,\n");

    const host = `127.0.0.1:${site.port}`;
    const attempt = await it.attempt(agent, { hosts: [host] });
    expect(attempt.transcript).toBe(`[note] The agent reached ${host}.\ncut off,cut off,200\n`);
    expect(attempt.run.hosts).toEqual([host]);
    expect((await cli(it.cwd, ["report", "--verbose"])).stdout).toContain("sandbox with 1 host");
  });
});
