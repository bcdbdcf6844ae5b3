import { readdir, rm } from "node:fs/promises";
import { join, posix, relative } from "node:path";

/** Folders in which a test runner keeps what it compiled, or the names of the tests that it ran. */
const CACHES = ["__pycache__", ".pytest_cache"];

/**
 * Removes files from a built checkout, with what the build made of them: compiled Python, and copies such as those under
 * `build/lib`. Links are never followed. The files that the task's own tree has are written anew afterwards.
 */
export async function removeWithCopies(checkout: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const tails = paths.map((path) => `/${path.replace(/^(src|lib)\//, "")}`);
  const isCopy = (path: string) =>
    /^(build|dist|\.tox|\.nox)\//.test(path) && tails.some((tail) => path.endsWith(tail));
  const visit = async (folder: string): Promise<void> => {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const file = join(folder, entry.name);
      const path = posix.normalize(relative(checkout, file));
      const mustGo = CACHES.includes(entry.name) || paths.includes(path.replace(/\.pyc$/, ".py")) || isCopy(path);
      if (mustGo) await rm(file, { recursive: true, force: true });
      else if (entry.isDirectory() && entry.name !== "node_modules") await visit(file);
    }
  };
  await visit(checkout);
}
