import { copyFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Box } from "../sandboxes/sandbox.ts";

/** A script that runs in the project's own interpreter. */
export function assetPath(name: string): string {
  return fileURLToPath(new URL(`../../../assets/${name}`, import.meta.url));
}

/** Copies scripts to a box's tools folder, and returns the path at which commands find the first. */
export async function provideAssets(box: Box, ...names: [string, ...string[]]): Promise<string> {
  await Promise.all(names.map((name) => copyFile(assetPath(name), join(box.host("tools"), basename(name)))));
  return join(box.inside("tools"), basename(names[0]));
}
