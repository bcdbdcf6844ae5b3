import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { Toolchains } from "../../src/execution/ecosystems/toolchains.ts";
import { folder, writeFiles } from "../support/repo.ts";

test("a fetched toolchain is found beside the plain files that a downloader leaves", async () => {
  const files = { ".gitignore": "*", ".lock": "", "release/bin/tool": { executable: "#!/bin/sh\necho 1.2\n" } };
  const source = {
    title: "Tool",
    condaPackage: "tool",
    program: "bin/tool",
    candidates: () => [],
    probe: async (program) => ({ line: execFileSync(program).toString().trim(), program }),
    download: async (_line, cwd) => Boolean(writeFiles(cwd, files)),
  };
  expect((await new Toolchains(source, folder()).get("1.2")).program).toMatch(/release\/bin\/tool$/);
});
