import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { groupBy, memo } from "../core/memo.ts";
import type { Tree } from "../repository/trees/tree.ts";
import type { Built } from "./earlier-builds.ts";
import { isOwnFolder } from "./sandboxes/box-folders.ts";

const MOST_BYTES = 150 * 2 ** 20;

interface Compiled {
  /** The source's time of change. Python trusts a compiled file only beside a source that has the same. */
  seconds: number;
  files: Map<string, Buffer>;
}

/**
 * What Python and pytest compiled in one command's runs of the project's own code, kept by the blob that it came from.
 * A workspace gets only what belongs to its own files, so nothing of another tree, such as the real fix, can be read from it.
 */
export class KeptBytecode {
  private readonly kept = new Map<string, Compiled>();
  private bytes = 0;

  /** For a workspace in which nothing has run yet. */
  furnish(workspace: Built): void {
    for (const [folder, sources] of sourcesIn(workspace)) {
      const known = sources.filter(({ key }) => this.kept.has(key));
      // Whatever is there came with the tree, and may be a link.
      if (known.length === 0 || lstatSync(folder, { throwIfNoEntry: false })) continue;
      mkdirSync(folder);
      for (const { key, file } of known) {
        const compiled = this.kept.get(key) as Compiled;
        this.kept.delete(key);
        this.kept.set(key, compiled);
        utimesSync(file, compiled.seconds, compiled.seconds);
        for (const [name, bytes] of compiled.files) writeFileSync(join(folder, name), bytes);
      }
    }
  }

  /** Never for a workspace in which a submission has run: that could have written anything. */
  collect(workspace: Built): void {
    const checkout = workspace.box.host("repo");
    for (const [folder, sources] of sourcesIn(workspace)) {
      if (!isOwnFolder(checkout, folder.slice(checkout.length + 1))) continue;
      const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
      const names = groupBy(entries, ({ name }) => /^([^.]+)\..+\.pyc$/.exec(name)?.[1]);
      for (const { key, file, id } of sources) {
        const own = names.get(basename(file, ".py")) ?? [];
        const fresh = own.filter(({ name }) => !this.kept.get(key)?.files.has(name));
        const seconds = fresh.length > 0 ? timeIfUnchanged(file, id) : undefined;
        if (seconds === undefined) continue;
        const compiled = memo(this.kept, key, () => ({ seconds, files: new Map() }));
        for (const { name } of compiled.seconds === seconds ? fresh : []) {
          const bytes = readFileSync(join(folder, name));
          compiled.files.set(name, bytes);
          this.bytes += bytes.length;
        }
      }
    }
    this.trim();
  }

  private trim(): void {
    for (const [key, { files }] of this.kept) {
      if (this.bytes <= MOST_BYTES) return;
      this.kept.delete(key);
      for (const { length } of files.values()) this.bytes -= length;
    }
  }
}

/** By their `__pycache__`. pytest's compiled files hold the path that they were made at, so that is part of the key. */
function sourcesIn({ box, tree }: Built) {
  const sources = pythonFiles(tree).map((path) => {
    const id = tree.id(path) as string;
    return { id, file: join(box.host("repo"), path), key: `${id} ${box.inside("repo")}/${path}` };
  });
  return groupBy(sources, ({ file }) => join(dirname(file), "__pycache__"));
}

const pythonFiles = (tree: Tree) => tree.paths.filter((path) => path.endsWith(".py") && !tree.isLink(path));

/** A build step or a test may have written to it. */
function timeIfUnchanged(file: string, id: string): number | undefined {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  const hash = createHash(id.length === 64 ? "sha256" : "sha1").update(`blob ${stats.size}\0`);
  return hash.update(readFileSync(file)).digest("hex") === id ? Math.floor(stats.mtimeMs / 1000) : undefined;
}
