import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  writeSync,
} from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Fields, isFields, parseJson } from "../../common/json.ts";
import { isWithin } from "../../execution/sandboxes/host-view.ts";

const LARGEST_FILE = 64 * 2 ** 20;
const MAX_DEPTH = 6;
const HAS_PROC = existsSync("/proc/self/fd");

/** The files in a running agent's home folder. It may have put anything there, so no link is followed out of it. */
export class HomeFiles {
  private readonly seen = new Map<string, number>();

  constructor(private readonly folder: string) {}

  /** Call this only before the agent starts, since it follows links. */
  async create(files: Record<string, string>): Promise<void> {
    for (const [path, text] of Object.entries(files)) {
      await mkdir(dirname(join(this.folder, path)), { recursive: true });
      await writeFile(join(this.folder, path), text, { mode: 0o600 });
    }
  }

  /** Returns the empty text if there is no such file. */
  text(path: string): string {
    return this.open(path, constants.O_RDONLY, (file) => readFileSync(file, "utf8")) ?? "";
  }

  /** Returns undefined if the file has not changed since the last call, or is half written. */
  changedJson(path: string): unknown {
    return this.open(path, constants.O_RDONLY, (file) => {
      const { size, mtimeMs } = fstatSync(file);
      if (this.seen.get(path) === size + mtimeMs) return undefined;
      this.seen.set(path, size + mtimeMs);
      return parseJson(readFileSync(file, "utf8"));
    });
  }

  /** The JSON lines that were added to a file since the last call. */
  newLines(path: string): Fields[] {
    const start = this.seen.get(path) ?? 0;
    const added = this.open(path, constants.O_RDONLY, (file) => {
      const buffer = Buffer.alloc(Math.max(0, fstatSync(file).size - start));
      return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, start));
    });
    const wholeLines = added?.subarray(0, added.lastIndexOf("\n") + 1) ?? "";
    this.seen.set(path, start + wholeLines.length);
    return wholeLines.toString().split("\n").map(parseJson).filter(isFields);
  }

  /** Replaces the content of a file that exists. */
  overwrite(path: string, text: string): void {
    this.open(path, constants.O_WRONLY, (file) => ftruncateSync(file, writeSync(file, text)));
  }

  /** The files under a folder whose names match. */
  find(path: string, name: RegExp, depth = 0): string[] {
    try {
      return readdirSync(join(this.folder, path), { withFileTypes: true }).flatMap((entry) => {
        if (entry.isDirectory()) return depth < MAX_DEPTH ? this.find(join(path, entry.name), name, depth + 1) : [];
        return name.test(entry.name) ? [join(path, entry.name)] : [];
      });
    } catch {
      return [];
    }
  }

  private open<Result>(path: string, mode: number, use: (file: number) => Result): Result | undefined {
    const full = join(this.folder, path);
    let file: number | undefined;
    try {
      file = openSync(full, mode | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      const stats = fstatSync(file);
      const isInside = isWithin(realpathSync(HAS_PROC ? `/proc/self/fd/${file}` : full), this.folder);
      return isInside && stats.isFile() && stats.size <= LARGEST_FILE ? use(file) : undefined;
    } catch {
      return undefined;
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }
}
