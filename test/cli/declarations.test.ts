import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { declarations } from "../../src/cli/declarations.ts";
import { createProgram } from "../../src/cli/program.ts";
import { Settings } from "../../src/settings/settings.ts";
import { ROOT } from "../support/product.ts";

const { kinds, formats } = declarations;
const NAMES = new Set([
  ...kinds.map(({ name }) => name),
  ...formats.flatMap(({ exporters }) => exporters.map(({ name }) => name)),
]);
/** How the bundler writes the class. */
const LIBRARY = "Repotrial = class";
const NEUTRAL_FOLDERS = ["pipeline", "context", "submissions", "sources", "exchange", "operations", "cli"];

/** The names of kinds and formats that the code uses as a string, as a property or in a pattern. Prose is not counted. */
function namesIn(code) {
  const found = [];
  const visit = (node) => {
    const { parent } = node;
    const isProperty =
      ts.isIdentifier(node) &&
      (ts.isPropertyAccessExpression(parent) || ts.isObjectLiteralElement(parent) || ts.isBindingElement(parent)) &&
      (parent.propertyName ?? parent.name) === node;
    if ((isProperty || ts.isStringLiteralLike(node)) && NAMES.has(node.text)) found.push(node.text);
    if (ts.isRegularExpressionLiteral(node))
      found.push(...node.text.split(/[^\w-]+/).filter((word) => NAMES.has(word)));
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("code.ts", code, ts.ScriptTarget.Latest, true));
  return found;
}

test.each([
  ['if (kind.name === "review") run();', ["review"]],
  ["const name = options.kind ?? `fix`;", ["fix"]],
  ["const { seed } = settings.qa;", ["qa"]],
  ["const { qa: own } = settings;", ["qa"]],
  ["const agents = { fix: oracle };", ["fix"]],
  ["/^swe-bench(-tasks)?$/.test(name);", ["swe-bench"]],
  ['// as in harbor\nhelp("repotrial view fix");', []],
])("the check reads %j", (code, names) => {
  expect(namesIn(code)).toEqual(names);
});

test.each(NEUTRAL_FOLDERS)("no code in %s/ names a kind or a format", (folder) => {
  const root = join(import.meta.dirname, "../../src", folder);
  const files = readdirSync(root, { recursive: true }).filter((path) => path.endsWith(".ts"));
  const uses = files.flatMap((path) =>
    namesIn(readFileSync(join(root, path), "utf8")).map((name) => `${path}: ${name}`),
  );
  expect(files).not.toEqual([]);
  expect(uses).toEqual([]);
});

test("every declared flag reaches a command, and stands for a setting or a flag that exists", () => {
  const { commands } = createProgram();
  const flags = [...kinds, ...formats].flatMap((declared) => declared.flags ?? []);
  expect(flags).not.toEqual([]);
  for (const { usage, commands: names, sameAs, setting } of flags) {
    const takers = commands.filter(({ options }) => options.some((option) => option.flags === usage));
    expect(takers, usage).not.toEqual([]);
    expect(takers.map((command) => command.name())).toEqual(expect.arrayContaining(names ?? []));
    if (setting) expect(Settings.shape[setting[0]].unwrap().shape, usage).toHaveProperty(setting[1]);
    if (!sameAs) continue;
    for (const command of takers.filter((taker) => names?.includes(taker.name()) ?? true))
      expect(command.options.map(({ long }) => long)).toContain(sameAs);
  }
});

test("the bundled command line has the declarations without loading the library", () => {
  const folder = join(import.meta.dirname, "../../dist/cli");
  const loaded = new Set(["main.js"]);
  let code = "";
  for (const file of loaded) {
    const text = readFileSync(join(folder, file), "utf8");
    code += text;
    for (const [, chunk] of text.matchAll(/^import .*"\.\/(chunk-.+)";$/gm)) loaded.add(chunk);
  }
  expect(code.includes("swe-bench-predictions")).toBe(true);
  expect(code.includes(LIBRARY)).toBe(false);
  const chunks = readdirSync(folder).filter((name) => name.startsWith("chunk-"));
  expect(chunks.some((name) => readFileSync(join(folder, name), "utf8").includes(LIBRARY))).toBe(true);
});

test("the library loads no HTTP client before it sends a request", () => {
  const script = `await import("./dist/index.js");
    const { createRequire } = await import("node:module");
    console.log(Object.keys(createRequire(import.meta.url).cache).join("\\n"));`;
  const options = { cwd: ROOT, encoding: "utf8" };
  const loaded = execFileSync(process.execPath, ["--input-type=module", "--eval", script], options);
  expect(loaded).toContain("node_modules/libsql/");
  expect(loaded).not.toContain("node_modules/undici/");
});
