import { join } from "node:path";
import { inflateSync } from "node:zlib";
import { beforeAll, expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { Store } from "../../src/store/store.ts";
import { cli } from "../support/product.ts";
import { shop } from "../support/qa-bench.ts";
import { folder } from "../support/repo.ts";
import { confirmKeys, reviewedProject } from "../support/review-bench.ts";
import { storeScores } from "../support/scores.ts";

const cwd = folder();
const path = join(cwd, ".repotrial");
const OUTPUTS = [
  ...["html", "json", "text", "markdown"].map((format) => ({ format, verbose: true })),
  { format: "text" },
  ...["runs", "attempts", "comparisons"].map((rows) => ({ format: "csv", rows })),
];

/** Each place that can hold a key has a marker of its own. What an agent printed is among them. */
const PRINTED = ["transcript", "ending", "warning", "mark", "log", "error", "error-log"];
const OTHERS = [
  "title",
  "brief",
  "old-brief",
  "tag",
  "flag",
  "passing",
  "near-miss",
  "check",
  "why",
  "note",
  "details",
];
const marker = (place) => `[${place} marker]`;

async function storeMarkedRuns(store) {
  const brief = (place) => ({ prompt: marker(place) });
  const words = { title: marker("title"), brief: brief("brief"), original: brief("old-brief") };
  const task = (index) => ({ ...words, ...(index === 0 && { tags: [marker("tag")], flags: [marker("flag")] }) });
  await storeScores(
    store,
    3,
    [
      ["mine", [1, 0, null]],
      ["gold", [1, 1, 1]],
    ],
    { task },
  );
  const blob = (place) => store.blobs.put(marker(place));
  for (const { id } of store.runs("fix")) {
    for (const { work, grades, error, ...attempt } of store.attempts(id)) {
      const said = {
        checks: [{ label: marker("check"), result: "missed", reason: marker("why") }],
        notes: [marker("note")],
        details: { stricter: { why: marker("details"), resolved: false } },
        log: await blob("log"),
      };
      store.saveAttempt(id, {
        ...attempt,
        work: {
          ...work,
          submission: { patch: await blob(grades[0]?.score ? "passing" : "near-miss") },
          transcript: await blob("transcript"),
          ending: { how: "failed", detail: marker("ending") },
          warnings: [marker("warning")],
        },
        grades: grades.map((grade) => ({ ...grade, ...said })),
        marks: [{ name: "network-refused", evidence: marker("mark") }],
        error: error && { ...error, message: marker("error"), log: await blob("error-log") },
      });
    }
  }
}

beforeAll(async () => {
  const store = new Store(path);
  await storeMarkedRuns(store);
  store.close();
  using trial = new Repotrial({ store: path, settings: { jobs: 2 } });
  await trial.build(reviewedProject().path, { kind: "review" });
  await confirmKeys(path);
  await trial.build(shop().path, { kind: "qa" });
  await trial.run(["review", "qa"], { agents: ["gold", "none"] });
});

/** The data of every output, with all that a page has packed. */
async function everything(options) {
  using trial = new Repotrial({ store: path });
  const texts = [];
  for (const output of OUTPUTS) {
    const { report, content } = await trial.render([], { only: "all", ...output, ...options });
    const packed = Object.values(JSON.parse(/id="packed">(.*?)<\/script>/.exec(content)?.[1] ?? "{}"));
    texts.push(JSON.stringify(report), /id="page">.*/.exec(content)?.[0] ?? content.replaceAll("\\", ""));
    texts.push(...packed.map((one) => inflateSync(Buffer.from(one, "base64")).toString()));
  }
  return texts.join("\n");
}

const placesIn = (text) => [...PRINTED, ...OTHERS].filter((place) => text.includes(marker(place)));

test("without keys, no output holds a word of a task, a key or the work on it, of any kind", async () => {
  using trial = new Repotrial({ store: path });
  const changes = (await trial.tasks("review")).tasks.map(({ id }) => id);
  const keys = ["the gold line", "exports.half", "half doubling", "shop/cart.py", '"tags":["clean"', ...changes];
  const full = await everything({});
  expect(placesIn(full)).toEqual([...PRINTED, ...OTHERS]);
  expect(keys.filter((key) => !full.includes(key))).toEqual([]);

  const shared = await everything({ keys: false });
  expect(placesIn(shared)).toEqual([]);
  expect(keys.filter((key) => shared.includes(key))).toEqual([]);
});

test("without keys, the scores and verdicts stay, and do not tell which changes are clean", async () => {
  using trial = new Repotrial({ store: path });
  const figuresOf = ({ benchmarks }) =>
    benchmarks.map(({ verdict, runs }) => [verdict, runs.map(({ metrics }) => metrics)]);
  const { report } = await trial.render([], { keys: false });
  expect(figuresOf(report)).toEqual(figuresOf(await trial.report()));
  const { runs } = report.benchmarks.find(({ kind }) => kind === "review");
  expect(runs[1].attempts.map(({ task }) => task)).toEqual(["change-1", "change-2", "change-3", "change-4"]);
});

test("without transcripts, no output holds what an agent printed, and the rest stays", async () => {
  expect(placesIn(await everything({ transcripts: false }))).toEqual(OTHERS);
});

test("the command line honours both flags in JSON, also where it prints the report beside a file", async () => {
  const printed = async (...flags) => placesIn((await cli(cwd, ["report", "fix", "--json", ...flags])).stdout);
  expect(await printed("--no-transcripts", "--only", "all")).toEqual(["tag", "flag", "note", "details"]);
  expect(await printed("--no-keys", "--output", "shared.html")).toEqual([]);
});
