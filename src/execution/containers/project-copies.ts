import { lstat, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { groupBy } from "../../common/grouping.ts";
import { gitLine } from "../../repository/git.ts";
import type { Repository } from "../../repository/repository.ts";
import { anyOf } from "../patterns.ts";

/** Smaller files, and these, are the same in many projects. */
const SMALLEST_BYTES = 200;
const COMMON_FILE = /^(\.|licen[cs]e|copying|notice|code.of.conduct|mvnw|gradlew|tsconfig)/i;

/** Folders that hold the files of many packages, and so are never a copy of one. */
const SHARED_FOLDER = anyOf({
  system: /^(\/usr(\/local)?|\/opt)?(\/(s?bin|lib\d*|libexec|include|share|etc))?$/,
  perProcessor: /\/(lib|include)\/[\w-]+-linux-\w+$/,
  packages: /\/((site|dist)-packages|python[\d.]+|node_modules(\/@[^/]+)?|gems|doc)$/,
});

/**
 * The copies of a project under `folders` of the image whose files are at `root`, as paths in that image. A copy is known by
 * a file that some commit has, byte for byte and under the same name. That holds for a later commit too, since a change
 * leaves most files alone.
 */
export async function copiesOfProject(repository: Repository, root: string, folders: string[]): Promise<string[]> {
  const newest = await gitLine(["rev-list", "--all", "--max-count=1"], repository.options);
  const paths = newest ? (await repository.tree(newest)).paths : [];
  const tracked = groupBy(
    paths.filter((path) => !COMMON_FILE.test(basename(path))),
    (path) => basename(path),
  );
  const histories: string[] = [];
  const namesakes: string[] = [];
  const visit = async (folder: string): Promise<void> => {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (entry.name === ".git") histories.push(path);
      else if (entry.isDirectory()) await visit(path);
      else if (entry.isFile() && tracked.has(entry.name) && (await lstat(join(root, path))).size >= SMALLEST_BYTES)
        namesakes.push(path);
    }
  };
  for (const folder of folders) await visit(folder);

  const known = await knownToGit(repository, root, namesakes);
  const copies = known.map((file) => copyAround(file, tracked.get(basename(file)) ?? []));
  return [...new Set([...histories, ...copies])];
}

async function knownToGit({ options }: Repository, root: string, files: string[]): Promise<string[]> {
  const listed = files.filter((file) => !file.includes("\n"));
  if (listed.length === 0) return [];
  const input = listed.map((file) => `${join(root, file)}\n`).join("");
  const hashes = await gitLine(["hash-object", "--no-filters", "--stdin-paths"], { ...options, input });
  const answers = await gitLine(["cat-file", "--batch-check"], { ...options, input: `${hashes}\n` });
  const isKnown = answers.split("\n").map((answer) => answer.includes(" blob "));
  return listed.filter((_, index) => isKnown[index]);
}

/** The outermost folder around a file that is laid out as the project is, where the file is one of `trackedPaths`. */
function copyAround(file: string, trackedPaths: string[]): string {
  const names = file.split("/");
  const depths = trackedPaths.map((path) => {
    const reversed = path.split("/").reverse();
    const firstOther = reversed.findIndex((name, index) => names.at(-1 - index) !== name);
    // Where the whole path is there, the folder above it stands for the repository.
    return firstOther === -1 ? reversed.length : firstOther - 1;
  });
  for (let depth = Math.max(...depths); depth > 0; depth--) {
    const folder = names.slice(0, -depth).join("/");
    if (!SHARED_FOLDER.test(folder)) return folder;
  }
  return file;
}
