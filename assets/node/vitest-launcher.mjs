// Starts the project's Vitest. Before 0.12 its command line takes no reporter of ours, so its API is used instead.
import { existsSync, readFileSync, realpathSync } from "fs";
import { dirname, join } from "path";
import { pathToFileURL } from "url";

async function main() {
  let folder = process.cwd();
  while (folder !== "/" && !existsSync(join(folder, "node_modules/vitest"))) folder = dirname(folder);
  const home = realpathSync(join(folder, "node_modules/vitest"));
  const { version, bin } = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
  const load = (path) => import(pathToFileURL(path).href);
  const [major, minor] = version.split(".").map(Number);
  if (major > 0 || minor >= 12) {
    process.argv[1] = join(home, bin.vitest);
    return load(process.argv[1]);
  }

  Object.assign(process.env, { VITEST: "true", TEST: "true", NODE_ENV: process.env.NODE_ENV || "test" });
  const { files } = JSON.parse(readFileSync(process.env.REPOTRIAL_REQUEST, "utf8"));
  const { default: Reporter } = await load(process.env.REPOTRIAL_TOOLS);
  const { createVitest } = await load(join(home, "dist/node.js"));
  const args = process.argv.slice(2);
  const config = args.find((_arg, index) => /^(-c|--config)$/.test(args[index - 1]));
  const vitest = await createVitest({ run: true, watch: false, passWithNoTests: true, ...(config && { config }) });
  vitest.reporters.push(new Reporter());
  await vitest.start(files);
  process.exit();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
