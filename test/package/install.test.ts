import { execFile } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { findProgram } from "../../src/system/find-program.ts";
import { removeTree } from "../../src/system/scratch.ts";
import { INSTALLS, NODES, suite } from "../support/needs.ts";
import { ROOT } from "../support/product.ts";
import { writeFiles } from "../support/repo.ts";

const NOBODY = 65_534;
const run = async ([program, ...args], options) => (await promisify(execFile)(program, args, options)).stdout;
const scoresOf = ({ benchmarks }, metric) =>
  Object.fromEntries(benchmarks[0].runs.map(({ agent, metrics }) => [agent, metrics[metric].value]));

suite("the package", [INSTALLS, "bubblewrap", "REPOTRIAL_TEST_NODES"], () => {
  // Not in the tests' own folder, which no other user may enter.
  let top = "";
  const place = (mode = 0o755) => {
    const path = mkdtempSync(join(top, "place "));
    chmodSync(path, mode);
    return path;
  };
  const install = async (source) => {
    const cwd = writeFiles(place(), { "package.json": "{}" });
    const env = { ...process.env, CC: "false", CXX: "false", MAKE: "false" };
    await run(["npm", "install", "--no-audit", "--no-fund", source], { cwd, env });
    return cwd;
  };

  /** Runs `try` as a plain user, with only these programs on the path. */
  async function tryOut(project, node, more) {
    const bin = place();
    const cwd = writeFiles(place(0o777), { "repotrial.yaml": "proof: { repeats: 1, quickSuiteSeconds: 0 }" });
    if (node === process.execPath) copyFileSync(node, join(bin, "node"));
    else symlinkSync(node, join(bin, "node"));
    for (const name of ["git", "sh", "cp", "rm", ...more])
      symlinkSync(realpathSync(findProgram(name)), join(bin, name));
    const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
    const argv = [join(project, "node_modules/.bin/repotrial"), "try", "--example", "--limit", "1", "--json"];
    return JSON.parse(await run(argv, { cwd, env: { PATH: bin, HOME: cwd }, ...user }));
  }

  let packed = "";
  beforeAll(async () => {
    top = mkdtempSync(join(tmpdir(), "repotrial-package-"));
    chmodSync(top, 0o755);
    const name = (await run(["npm", "pack", "--silent", "--pack-destination", top], { cwd: ROOT })).trim();
    packed = await install(join(top, name));
  });
  afterAll(() => removeTree(top));

  const cases = [process.execPath, ...NODES].map((node, at) => ({
    at,
    node,
    isolation: at % 2 ? "sandbox" : "process",
  }));
  test.each(cases)("runs `try` from its tarball on Node number $at, in a $isolation", async ({ node, isolation }) => {
    const tried = await tryOut(packed, node, isolation === "sandbox" ? ["bwrap"] : []);
    expect(scoresOf(tried, "resolved")).toEqual({ gold: 1, none: 0 });
    expect(tried.benchmarks[0].runs[0].isolation).toBe(isolation);
    expect(tried.benchmarks.map(({ kind }) => kind)).toContain("qa");
  });

  test("runs `try` when it is installed from a git URL", async () => {
    const project = await install(`git+${pathToFileURL(ROOT).href}`);
    expect(scoresOf(await tryOut(project, process.execPath, ["bwrap"]), "resolved")).toEqual({ gold: 1, none: 0 });
  });

  test("has types that the example keeps to, and takes its kind and its agent from build to report", async () => {
    const cwd = join(packed, "locate");
    mkdirSync(cwd);
    cpSync(join(packed, "node_modules/repotrial/examples/locate"), cwd, { recursive: true });
    const flags = "--noEmit --strict --allowJs --checkJs --skipLibCheck --module nodenext --target esnext --types node";
    const tsc = [process.execPath, join(ROOT, "node_modules/typescript/bin/tsc"), ...flags.split(" ")];
    const check = (file) => run([...tsc, "--typeRoots", join(ROOT, "node_modules/@types"), file], { cwd });
    expect(await check("main.mjs").catch(({ stdout }) => stdout)).toBe("");

    const repository = join(cwd, "repository");
    await (await import("../../src/cli/example/create-example.ts")).createExample(repository);
    const printed = await run([process.execPath, "main.mjs", repository], { cwd });
    expect(printed).toMatch(/^locate \(\w+\), 7 tasks/);
    expect(printed).toMatch(/^ {2}gold +100\.0% .* 100\.0% /m);
    expect(printed).toMatch(/^ {2}word-count +[1-9]/m);
    expect(readFileSync(join(cwd, "locate.html"), "utf8")).toContain("word-count");
  });

  test("has the licences of what it bundles", () => {
    const notices = readFileSync(join(packed, "node_modules/repotrial/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
    for (const name of ["preact", "commander", "d3-scale"])
      expect(notices).toMatch(new RegExp(`^${name} \\d.*\n\n\\S`, "m"));
  });
});
