import { copyFileSync, cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { FIX, fixing, PRICES } from "../support/bench.ts";
import { calculator, fixAdd } from "../support/calculator.ts";
import { BASE_IMAGE, buildImage, podman, withEngine } from "../support/engines.ts";
import { modelServer, withVariables } from "../support/model-server.ts";
import { INSTALLS } from "../support/needs.ts";
import { library } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { calculatorSet, fileWith, lines } from "../support/swe-bench.ts";

const TOOLS = "localhost/tools:1";
const TASK = "localhost/sweb.eval.x86_64.acme_1776_calc-1:latest";

let built = null;
/** The base image with our own Node, and with git, whose local commands need none of its package's dependencies. */
function buildToolsImage() {
  const git =
    "cd /tmp && (apt-get download git || (apt-get update && apt-get download git)) && dpkg -x git_*.deb / && rm git_*.deb";
  const build = () => {
    const context = writeFiles(folder(), { Dockerfile: `FROM ${BASE_IMAGE}\nRUN ${git}\nCOPY node /usr/local/bin/\n` });
    copyFileSync(process.execPath, join(context, "node"));
    return buildImage(TOOLS, context);
  };
  built ??= build();
  return built;
}

/** As in the official images, the checkout's history goes on to the fix, and only `activate` finds the environment. */
async function buildTaskImage({ repo, base, source }) {
  repo.commit("Fix it", { "src/add.js": source("a + b") });
  const context = writeFiles(folder(), {
    Dockerfile: `FROM ${TOOLS}\nCOPY root /\nRUN cd /testbed && git reset -q --hard ${base} && echo built >built.txt\n`,
    "root/opt/miniconda3/bin/activate": "export PATH=/opt/miniconda3/envs/testbed/bin:$PATH\n",
    "root/opt/miniconda3/envs/testbed/bin/run-tests": { executable: '#!/bin/sh\nexec node "$@"\n' },
  });
  cpSync(repo.path, join(context, "root/testbed"), { recursive: true });
  await buildImage(TASK, context);
}

withEngine(
  "docker",
  "an imported task in its image",
  () => {
    const set = calculatorSet();
    const row = set.row(1, { image: TASK });
    row.eval_script = row.eval_script.replace("node --test", "run-tests --test");
    beforeAll(async () => {
      await buildToolsImage();
      await buildTaskImage(set);
    });

    const ask = `fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body: JSON.stringify({ model: "m" }) })
      .then((reply) => reply.json()).then(({ choices }) => console.log(choices[0].message.content))`;
    const search = [
      "git cat-file --batch-all-objects --batch | grep -ac 'a [+] b'",
      "find / -xdev -name .git -not -path '/testbed/*'; grep -rl 'a [+] b' /testbed /work /opt /tmp",
      "cat built.txt; command -v run-tests",
    ];
    const agents = {
      seeker: { command: `(${search.join("; ")}) > seen.txt` },
      asker: { command: `node -e '${ask}' | sh`, model: "openai/m" },
    };

    async function imported() {
      const trial = library({ official: { images: true }, prices: PRICES, agents });
      await trial.import(fileWith("set.jsonl", lines(row)), {
        name: "set",
        repositories: { "acme/calc": set.repo.path },
      });
      return trial;
    }

    test("is resolved by the real fix and by agents with a model, and not by one that looks for the fix", async () => {
      using model = await modelServer((call) => (call.tools.length > 0 ? fixing(call) : { text: FIX }));
      using _variables = withVariables(model.env);
      using trial = await imported();
      const { runs } = (await trial.run("set", { agents: ["gold", "none", "seeker", "asker", "loop:openai/m"] }))
        .benchmarks[0];
      expect(Object.fromEntries(runs.map(({ agent, attempts: [attempt] }) => [agent, attempt]))).toMatchObject({
        gold: { score: 1 },
        none: { score: 0 },
        seeker: { score: 0, reason: "tests-fail" },
        asker: { score: 1 },
        "loop:openai/m": { score: 1 },
      });
      const seeker = (await trial.task("set", row.instance_id)).tasks[0].attempts.find(
        ({ agent }) => agent === "seeker",
      );
      expect(seeker.submission.match(/^\+[^+].*/gm)).toEqual([
        "+0",
        "+built",
        "+/opt/miniconda3/envs/testbed/bin/run-tests",
      ]);
    });

    test("is refused, before any model is called, to an agent that needs this machine's programs on another processor", async () => {
      using model = await modelServer(() => ({ text: FIX }));
      using _variables = withVariables(model.env);
      using trial = await imported();
      using _arch = vi.spyOn(process, "arch", "get").mockReturnValue("arm64");
      await expect(trial.run("set", { agents: ["loop:openai/m", "asker"] })).rejects.toMatchObject({
        code: "agent-not-for-image",
        message: expect.stringContaining('"asker"'),
      });
      expect(model.calls).toEqual([]);
    });
  },
  [INSTALLS],
);

withEngine(
  "podman",
  "an exported Harbor task",
  () => {
    test("is built from its own Dockerfile, and rewards its solution with 1 and no change with 0", async () => {
      const repo = calculator();
      fixAdd(repo);
      using trial = library({ proof: { quickSuiteSeconds: 0 } });
      const [, { output }] = await Promise.all([
        buildToolsImage(),
        trial.build(repo.path).then(() => trial.export("fix", { format: "harbor", output: folder() })),
      ]);
      const task = join(output, readdirSync(output)[0]);
      // One local image stands in for each public one.
      const dockerfile = readFileSync(join(task, "environment/Dockerfile"), "utf8");
      const named = [...dockerfile.matchAll(/(?:^FROM |--from=)(\S+)/gm)].map(
        ([, name]) => `docker.io/library/${name}`,
      );
      await podman("tag", TOOLS, ...named);
      onTestFinished(() => podman("untag", TOOLS, ...named));
      await buildImage("localhost/harbor-task:1", join(task, "environment"));

      const verify = "bash /tests/test.sh >&2; cat /logs/verifier/reward.json; echo";
      const mounts = ["tests", "solution"].map((part) => `--volume=${join(task, part)}:/${part}:ro`);
      const script = `${verify}; bash /solution/solve.sh; ${verify}`;
      const rewards = await podman(
        "run",
        "--rm",
        "--network=none",
        ...mounts,
        "localhost/harbor-task:1",
        "bash",
        "-c",
        script,
      );
      expect(rewards).toBe('{"reward":0}\n{"reward":1}\n');
    });
  },
  [INSTALLS],
);
