import { expect, test } from "vitest";
import { codeForPoint } from "../../src/kinds/review/judging/code-for-point.ts";
import { Repo } from "../support/repo.ts";
import { quotedIn } from "../support/review-model.ts";

test("the check of a point sees the file's imports, what its lines call, and every changed file", async () => {
  const filler = (count) => Array.from({ length: count }, (_, index) => `const value${index} = ${index};\n`).join("");
  const before = `import { store } from "./store.js";\n${filler(2000)}`;
  const repo = new Repo();
  const base = repo.commit("Start", { "app.js": before, "store.js": "export function store(item = {}) {}\n" });
  const tree = repo.commit("Store", { "app.js": `${before}store(input);\n`, "big.js": filler(2000), "z.test.js": "" });
  const code = { diff: `${repo.git("diff", base, tree)}\n`, files: { options: repo.repository.options, tree } };

  const shown = await codeForPoint("It may be undefined.", { path: "app.js", startLine: 2002, endLine: 2002 }, code);

  const [file, elsewhere] = quotedIn(shown, "code");
  expect(file).toContain('1 import { store } from "./store.js";');
  expect(file).toContain("2002 store(input);");
  expect(file).not.toContain("value1000 ");
  expect(elsewhere).toContain("1 export function store(item = {}) {}");
  expect(quotedIn(shown, "files")).toEqual(["File app.js\nFile big.js (added)\nFile z.test.js (added)"]);
});
