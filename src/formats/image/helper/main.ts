// The program that goes into exported images and verifiers, bundled as one file. It needs only Node and git.
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Fault } from "../../../domain/errors.ts";
import { ecosystems, RUNNERS } from "../../../execution/built-in.ts";
import { ImageTests } from "../layout.ts";
import { runTrial } from "./run-trial.ts";
import { setUp } from "./set-up.ts";
import { verify } from "./verify.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const [command, checkout = "", ...rest] = process.argv.slice(2);

const parts = { ecosystems: ecosystems(join(root, "cache"), undefined), runners: RUNNERS };

try {
  if (command === "set-up") await setUp(root, checkout, parts.ecosystems);
  else if (command === "test")
    process.stdout.write(
      await runTrial(root, checkout, ImageTests.parse(JSON.parse(await text(process.stdin))), rest, parts),
    );
  else await verify(rest[0] ?? "", rest[1] ?? "", checkout, rest[2] ?? "");
} catch (error) {
  console.error(error instanceof Fault ? `${error.log}\n${error.message}` : error);
  process.exitCode = 1;
}
