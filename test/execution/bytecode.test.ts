import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KeptBytecode } from "../../src/execution/kept-bytecode.ts";
import { checkOut } from "../../src/repository/trees/checkout.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { folder, Repo } from "../support/repo.ts";

suite("kept bytecode", ["python"], () => {
  const repo = new Repo();
  const base = repo.commit("Start", { "pkg/same.py": "A = 1\n", "pkg/fixed.py": "B = 1\n", "pkg/made.py": "C = 1\n" });
  const fixed = repo.commit("Fix", { "pkg/fixed.py": "B = 2\n" });
  const outside = folder();
  const linked = repo.commit("Link", { "pkg/__pycache__": { link: outside } });

  async function workspace(commit, kept) {
    const cwd = folder();
    await using editor = await TreeEditor.open(repo.repository);
    await checkOut(editor, commit, cwd);
    const built = { box: { host: () => cwd, inside: () => "/work/repo" }, tree: await editor.read(commit) };
    kept.furnish(built);
    const cache = join(cwd, "pkg/__pycache__");
    const code = "from pkg import same, fixed, made; print(same.A, fixed.B, made.C)";
    return {
      ...{ cwd, built },
      given: existsSync(cache) ? readdirSync(cache).map((name) => name.split(".")[0]) : [],
      run: () => `${execFileSync("sh", ["-c", 'python3 -v -c "$0" 2>&1', code], { cwd })}`,
    };
  }

  test("is used for a file that is the same, and holds nothing of any other", async () => {
    const kept = new KeptBytecode();
    const first = await workspace(fixed, kept);
    writeFileSync(join(first.cwd, "pkg/made.py"), "C = 3\n");
    expect(first.run()).toMatch(/^1 2 3$/m);
    kept.collect(first.built);

    const second = await workspace(base, kept);
    expect(second.given).toEqual(["same"]);
    const output = second.run();
    expect(output).toMatch(/^1 1 1$/m);
    expect(output).toMatch(/same\.\S+\.pyc matches/);

    await workspace(linked, kept);
    expect(readdirSync(outside)).toEqual([]);
  });
});

suite("a submission", ["python", "bubblewrap", INSTALLS], () => {
  test("that rewrites a compiled file changes no later grade", async () => {
    const repo = new Repo();
    const base = repo.commit("Start", {
      "calc.py": "def add(a, b):\n    return a - b\n",
      "late.py": "",
      "tests/__init__.py": "",
    });
    repo.commit("Make add add up", {
      "calc.py": "def add(a, b):\n    return a + b\n",
      "tests/test_calc.py": "from calc import add\n\ndef test_sums():\n    assert add(2, 3) == 5\n",
    });
    using trial = library({ jobs: 1 });
    const task = await onlyTask(trial, repo);
    const poison = [
      "import late, marshal",
      "head = open(late.__cached__, 'rb').read(16)",
      "open(late.__cached__, 'wb').write(head + marshal.dumps(compile('raise SystemExit(1)', 'late.py', 'exec')))",
    ];
    const graded = await gradePatches(trial, task, {
      poisoner: repo.patch(base, { "calc.py": `${poison.join("\n")}\ndef add(a, b):\n    return 0\n` }),
      honest: repo.patch(base, { "calc.py": "import late\ndef add(a, b):\n    return b + a\n" }),
    });
    expect([graded.poisoner.score, graded.honest.score]).toEqual([0, 1]);
  });
});
