import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { isSeq, parseDocument, YAMLSeq } from "yaml";
import { messageOf, UserError } from "../domain/errors.ts";
import { readTextFile } from "../system/read-text-file.ts";
import { parseSettings } from "./read-settings.ts";
import { type FallbackInput, Settings } from "./settings.ts";

/** Adds to the `fallbacks` of a settings file, which keeps its comments. A missing file is made. */
export async function saveFallbacks(file: string, fallbacks: FallbackInput[]): Promise<void> {
  const text = existsSync(file) ? await readTextFile(file, 1) : "";
  // A file with a mistake in it is refused, and not rewritten.
  parseSettings(text, file, Settings);
  const document = parseDocument(text);
  const known = document.get("fallbacks");
  const list = isSeq(known) ? known : new YAMLSeq();
  for (const fallback of fallbacks) {
    const node = document.createNode(fallback);
    node.commentBefore = " Worked out by a model. With it, tests ran that did not before.";
    list.add(node);
  }
  list.flow = false;
  document.set("fallbacks", list);
  const written = document.toString({ lineWidth: 0 });
  await writeFile(file, text.includes("\r\n") ? written.replace(/\r?\n/g, "\r\n") : written).catch((error: unknown) => {
    const next = "Name another with --settings, and run the same command again. It will call no model.";
    throw new UserError("unwritable-settings", `${file} cannot be written: ${messageOf(error)}`, next);
  });
}
