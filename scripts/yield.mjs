// `npm run yield -- REPO...`: builds the latest candidates of each with no settings and no model, and prints a Markdown table.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Repotrial } from "../dist/index.js";

const { values, positionals: repositories } = parseArgs({
  allowPositionals: true,
  options: { candidates: { type: "string", default: "15" }, store: { type: "string" }, jobs: { type: "string" } },
});
if (repositories.length === 0) {
  console.error("Usage: npm run yield -- [--candidates N] [--jobs N] [--store DIR] REPO...");
  process.exit(2);
}
process.chdir(process.env.INIT_CWD ?? ".");
const store = values.store ?? mkdtempSync(join(tmpdir(), "yield-"));
const library = new Repotrial({ store, settings: { forge: { type: "none" } } });
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const total = { yielding: 0, candidates: 0, tasks: 0, unfit: 0, lost: 0 };

row("Repository", "Runners", "Candidates", "Tasks", "Unfit", "Lost to the environment", "Minutes");
row(...Array(7).fill("---"));
for (const repository of repositories) {
  const started = Date.now();
  const { repository: name } = await library.survey(repository);
  const options = { name, candidates: Number(values.candidates), jobs: values.jobs && Number(values.jobs) };
  const built = await library.build(repository, options).catch((error) => ({ error }));
  if ("error" in built) {
    row(name, `The build stopped: ${built.error.message}`, ...Array(5).fill(""));
    continue;
  }
  const { tasks, dropped } = built;
  const lost = dropped.filter(({ cause }) => cause === "environment").map(({ reason }) => reason);
  const causes = [...new Set(lost)].map((reason) => `${lost.filter((one) => one === reason).length} ${reason}`);
  const runners = new Set(tasks.flatMap(({ tags }) => tags.flatMap((tag) => tag.split("runner:").slice(1))));
  const counts = {
    candidates: tasks.length + dropped.length,
    tasks: tasks.length,
    unfit: dropped.length - lost.length,
  };
  const minutes = ((Date.now() - started) / 60_000).toFixed(1);
  row(name, [...runners].join(", "), ...Object.values(counts), causes.join(", ") || 0, minutes);
  for (const [key, value] of Object.entries({ ...counts, lost: lost.length, yielding: Math.sign(tasks.length) }))
    total[key] += value;
}
const share = `${total.lost} (${((100 * total.lost) / total.candidates).toFixed(1)}%)`;
row(
  `${total.yielding} of ${repositories.length} yield tasks`,
  "",
  total.candidates,
  total.tasks,
  total.unfit,
  share,
  "",
);
library.close();
if (!values.store) rmSync(store, { recursive: true });
