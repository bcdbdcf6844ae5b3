import { chmodSync, type Dirent, readdirSync, readlinkSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "../sandboxes/host-view.ts";

/**
 * The links that lead out of a folder in which foreign code has run. We read and write there with the user's rights, so
 * one such link could make us copy a private file into an environment, or overwrite one. They are kept out of the
 * folder for as long as we work in it.
 */
export class OutwardLinks {
  private readonly taken = new Map<string, string>();

  constructor(private readonly folder: string) {}

  takeOut(folder = this.folder): void {
    for (const entry of entriesIn(folder)) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) this.takeOut(path);
      if (!entry.isSymbolicLink()) continue;
      const target = readlinkSync(path);
      // After a name, which may be another link, `..` can lead anywhere.
      const afterLeadingDots = target.replace(/^(\.\.?(\/|$))+/, "");
      const goesUpLater = afterLeadingDots.split("/").includes("..");
      if (!goesUpLater && isWithin(resolve(folder, target), this.folder)) continue;
      chmodSync(folder, 0o755);
      rmSync(path);
      this.taken.set(path, target);
    }
  }

  forget(link: string): void {
    this.taken.delete(link);
  }

  /** Puts back the links below `folder` whose path is still free. */
  putBack(folder = this.folder): void {
    for (const [path, target] of this.taken) {
      try {
        if (isWithin(dirname(path), folder) && realpathSync(dirname(path)) === dirname(path)) symlinkSync(target, path);
      } catch {
        // Its folder is gone, or we wrote a file of that name.
      }
    }
    this.taken.clear();
  }
}

/** A path can lead through a folder that cannot be listed, so such a folder is made readable. */
function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    chmodSync(folder, 0o755);
    return readdirSync(folder, { withFileTypes: true });
  }
}
