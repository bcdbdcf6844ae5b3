import { expect, test } from "vitest";
import { Repotrial } from "../src/index.ts";
import { folder, Repo } from "../test/support/repo.ts";
import { printRatio } from "./measure.ts";
import { ADOPTER, processorSecondsOf } from "./processor-time.ts";

const CANDIDATES = 50;

/** A project whose every test loads a database driver that builds only against MySQL's headers. */
function project() {
  const repo = new Repo();
  repo.commit("Start", { "requirements.txt": "mysqlclient==2.2.7\n", "store/__init__.py": "import MySQLdb\n" });
  for (let number = 0; number < CANDIDATES; number++) {
    repo.commit(`Give table ${number} its size`, {
      [`store/table${number}.py`]: `SIZE = ${number}\n`,
      [`tests/test_${number}.py`]: `from store.table${number} import SIZE\n\ndef test_size():\n    assert SIZE == ${number}\n`,
    });
  }
  return repo;
}

test.skipIf(!ADOPTER)("candidates that share a hopeless install, on a machine without those headers", async () => {
  const repo = project();
  const cache = folder();
  const build = async (candidates) => {
    using library = new Repotrial({ store: folder(), cache, settings: { jobs: 1, forge: { type: "none" } } });
    const { all } = await processorSecondsOf(async () => {
      const { dropped } = await library.build(repo.path, { candidates, sources: ["tested"] });
      expect(dropped.map(({ reason }) => reason)).toEqual(Array(candidates).fill("install-failed"));
    });
    return all;
  };
  // This fetches the interpreters and the packages.
  await build(1);
  printRatio(`${CANDIDATES} candidates, and one`, await build(CANDIDATES), await build(1));
});
