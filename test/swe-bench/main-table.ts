import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { LEVEL } from "../support/needs.ts";
import { cli, json, ROOT } from "../support/product.ts";

/**
 * Runs the commands that a page gives under "The paper's main table", changing only the placeholders, and allowing
 * a run without a sandbox where there is none.
 * Gives the file that they write, and the same report as data.
 */
export async function mainTable(page, cwd, placeholders, env) {
  const text = readFileSync(join(ROOT, "docs", page), "utf8");
  const [, block] = /^## The paper's main table\n+```sh\n(.*?)\n```/ms.exec(text);
  const filled = (word) => word.replace(/[A-Z][A-Z/]+/g, (name) => placeholders[name]);
  for (const line of block.replaceAll("\\\n", "").split("\n")) {
    const [program, ...args] = line.split(/\s+/).map(filled);
    expect(program).toBe("repotrial");
    const { status, stderr } = await cli(cwd, args[0] === "run" ? [...args, ...LEVEL] : args, env);
    expect(status, `${line}\n${stderr}`).toBe(0);
  }
  const [benchmark] = (await json(cwd, ["report"], env)).benchmarks;
  return { ...benchmark, written: readFileSync(join(cwd, "table.md"), "utf8") };
}
