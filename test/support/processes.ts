import { spawnSync } from "node:child_process";

/** Whether any process of this machine has this text in its command line. */
export function isRunning(text) {
  return spawnSync("ps", ["-Aww", "-o", "command="], { encoding: "utf8" }).stdout.includes(text);
}
