import { expect, test } from "vitest";
import { Environments } from "../../src/execution/environments/environments.ts";
import { processSandbox } from "../../src/execution/sandboxes/process-sandbox.ts";
import { folder, Repo } from "../support/repo.ts";

test.each([
  ["an outage", "Could not resolve host", true],
  ["a commit that does not compile", "error: it does not compile", true],
  ["a version that does not exist", "error: no such version", false],
])("after %s, whether another commit's equal plan is tried follows from the cause", async (_cause, said, isTried) => {
  const repo = new Repo();
  const broken = repo.commit("Break", { "install.sh": `echo ${said}; exit 1` });
  const sound = repo.commit("Mend", { "install.sh": "exit 0" });
  const ecosystem = {
    name: "shell",
    failsInOwnCode: /does not compile/,
    async resolve({ details }, { installer, checkout }) {
      await installer.run(["/bin/sh", "install.sh"], { cwd: checkout });
      return { packages: [], details };
    },
  };
  const environments = new Environments(folder(), 2 ** 30, { sandbox: processSandbox }, undefined);
  const supplier = { repository: repo.repository, warm: async () => {} };
  const install = (commit) => environments.resolve(ecosystem, { toolchain: "1", details: {} }, { commit }, supplier);
  await expect(install(broken)).rejects.toThrow(said);
  expect(await install(sound).then(Boolean, () => false)).toBe(isTried);
});
