// Brings a checkout up to date: installs when the lock file changed, compiles when the source did.
// It runs before anything is installed, so it uses only Node's own modules.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(program, args) {
  const { status } = spawnSync(program, args, { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

function whenChanged(inputs, stamp, action) {
  const hash = createHash("sha256");
  for (const path of inputs) hash.update(path).update(readFileSync(path));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  action();
  writeFileSync(stamp, digest);
}

if (!process.argv.includes("--build-only")) {
  whenChanged(["package-lock.json"], "node_modules/.installed", () =>
    run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]),
  );
}

const sources = ["src", "web"]
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => `${folder}/${path}`))
  .filter((path) => /\.(tsx?|css|json)$/.test(path))
  .sort();
whenChanged(["tsconfig.json", "scripts/bundle.mjs", "scripts/notices.mjs", ...sources], "dist/.built", () => {
  rmSync("dist", { recursive: true, force: true });
  // Nobody waits here for the types to be checked: `npm run typecheck` does that.
  run(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"]);
  run(process.execPath, ["scripts/bundle.mjs"]);
  chmodSync("dist/cli/main.js", 0o755);
});
