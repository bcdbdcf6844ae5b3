// The program that goes into exported images and verifiers, bundled as one file. It needs only Node and git.
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Fault } from "../../../domain/errors.ts";
import { ecosystems, RUNNERS } from "../../../execution/built-in.ts";
import { ImageTests } from "../layout.ts";
import { runImageTests } from "./run-image-tests.ts";
import { setUp } from "./set-up.ts";
import { verify } from "./verify.ts";

/** The copy of our package in the image. */
const root = fileURLToPath(new URL("../../../..", import.meta.url));
const [command, checkout = "", ...rest] = process.argv.slice(2);

const parts = { ecosystems: ecosystems(join(root, "cache"), undefined), runners: RUNNERS };

try {
  if (command === "set-up") {
    await setUp(root, checkout, parts.ecosystems);
  } else if (command === "test") {
    const tests = ImageTests.parse(JSON.parse(await text(process.stdin)));
    process.stdout.write(await runImageTests(root, checkout, tests, rest, parts));
  } else {
    const [keyFile = "", submission = "", output = ""] = rest;
    await verify(keyFile, submission, checkout, output);
  }
} catch (error) {
  console.error(error instanceof Fault ? `${error.log}\n${error.message}` : error);
  process.exitCode = 1;
}
