// `npm run bench -- [--only NAME,NAME] [--candidates N] [REPO...]`. docs/figures.md says what each benchmark measures.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string", default: "" }, candidates: { type: "string", default: "30" } },
});
const repositories = positionals.map((path) => resolve(process.env.INIT_CWD ?? ".", path));
const files = values.only.split(",").flatMap((name) => (name ? `bench/${name}.bench.ts` : []));
const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", "--config", "bench/vitest.config.ts"];
const [program, ...args] = process.platform === "linux" ? ["python3", "bench/adopt.py", ...vitest] : vitest;
const { status, error } = spawnSync(program, [...args, ...files], {
  stdio: "inherit",
  env: { ...process.env, REPOTRIAL_TEST_BENCH: JSON.stringify({ repositories, candidates: +values.candidates }) },
});
if (error) throw error;
process.exitCode = status ?? 1;
