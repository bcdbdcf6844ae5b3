import { execFileSync } from "node:child_process";
import { test } from "vitest";
import { ROOT } from "../test/support/product.ts";
import { medians, printRatio } from "./measure.ts";

test("--help", async () => {
  const runs = [
    [`${ROOT}/dist/cli/main.js`, "--help"],
    ["-e", "0"],
  ].map((args) => () => execFileSync("node", args));
  printRatio("--help, and node -e 0", ...(await medians(runs, 21)));
});
