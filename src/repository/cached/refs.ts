import { lstatSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { entriesOf } from "../../system/host-paths.ts";
import { removeTree, writeAtomically } from "../../system/scratch.ts";

const ID = /^(?!0+$)[0-9a-f]{40}([0-9a-f]{24})?$/;
const PACKED_REF = /^(\S+) (refs\/\S+)$/;
/** The header, and the commit behind an annotated tag. */
const PACKED_EXTRA = /^# pack-refs with:|^\^[0-9a-f]{40,64}$/;

export interface Refs {
  /** By name, what each readable ref points to. */
  targets: Map<string, string>;
  /** The files of the loose refs, readable or not. */
  files: string[];
  /** Git's lock files among them. */
  locks: string[];
  isBroken: boolean;
}

/** Reads refs without git, which gives up at the first broken one. */
export function readRefs(gitDir: string): Refs {
  const refs: Refs = { targets: new Map(), files: [], locks: [], isBroken: false };
  const packed = textOf(join(gitDir, "packed-refs"));
  refs.isBroken = packed !== "" && !packed.endsWith("\n");
  for (const line of packed.split("\n").filter((line) => line !== "" && !PACKED_EXTRA.test(line))) {
    const [, id = "", name = ""] = PACKED_REF.exec(line) ?? [];
    if (ID.test(id)) refs.targets.set(name, id);
    else refs.isBroken = true;
  }
  const readFolder = (folder: string) => {
    for (const path of entriesOf(join(gitDir, folder))) {
      const name = `${folder}/${basename(path)}`;
      if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) readFolder(name);
      else if (name.endsWith(".lock")) refs.locks.push(path);
      else {
        const id = textOf(path).trim();
        refs.files.push(path);
        if (ID.test(id)) refs.targets.set(name, id);
        else refs.isBroken = true;
      }
    }
  };
  readFolder("refs");
  return refs;
}

/** Puts `targets` in the place of the refs that were read. One that was made meanwhile stays. */
export async function replaceRefs(gitDir: string, old: Refs, targets: Map<string, string>): Promise<void> {
  await mkdir(join(gitDir, "refs"), { recursive: true });
  await writeAtomically(join(gitDir, "packed-refs"), [...targets].map(([name, id]) => `${id} ${name}\n`).join(""));
  for (const file of old.files) await removeTree(file);
}

/** Empty if the file cannot be read. */
export function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
