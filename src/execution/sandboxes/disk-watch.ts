import { lstatSync, rmSync, type Stats, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { Fault } from "../../domain/errors.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { hasFreeSpace, requireFreeSpace } from "./box-folders.ts";
import { deletedOpenFiles } from "./processes.ts";
import type { Box } from "./sandbox.ts";

interface DiskSpace {
  bytes: number;
  files: number;
}

/** With less than this left, writes fail. */
const FULL: DiskSpace = { bytes: 4 * 2 ** 20, files: 16 };
/** A box has filled the disk if it took this share of the free space, and no less than `CULPRIT_MINIMUM`. */
const CULPRIT_SHARE = 1 / 3;
const CULPRIT_MINIMUM: DiskSpace = { bytes: 64 * 2 ** 20, files: 1000 };
const LARGE_FILE = 2 ** 19;
const MEASURE_EVERY_MS = 1000;
/** A box may keep the disk full for this long. Other boxes wait longer than that for space. */
const GRACE_MS = 5000;
const WAIT_SECONDS = 30;

/** Notices when the disk of a box is full, and tells whether the box itself has filled it. */
export class DiskWatch {
  private readonly root: string;
  /** The root, and the temporary folder if that is elsewhere. */
  private readonly folders: string[];
  private readonly openedAt = Date.now();
  private readonly mostFreeSpace: DiskSpace = { bytes: 0, files: 0 };

  constructor(box: Box) {
    this.root = dirname(box.host("out"));
    this.folders = dirname(box.host("tmp")) === this.root ? [this.root] : [this.root, box.host("tmp")];
    this.freeSpace();
  }

  /** Follows one command. */
  follow() {
    let filledBy: "box" | "other" | undefined;
    let measuredAt = Number.NEGATIVE_INFINITY;
    const sample = (pid?: number) => {
      const exhausted = this.exhaustedResource();
      if (!exhausted || filledBy === "box" || performance.now() - measuredAt < MEASURE_EVERY_MS) return;
      const began = performance.now();
      const isOwn = this.hasTakenMuchOf(exhausted, pid);
      measuredAt = performance.now();
      // Space that came back at once was freed while it was being counted, so the count says nothing.
      const isUnreliable = measuredAt - began < 100 && !this.exhaustedResource();
      if (isOwn) filledBy = "box";
      else if (!isUnreliable) filledBy = "other";
    };
    return {
      /** True once the box has kept the disk full for too long. */
      fillsDisk: (pid: number): boolean => {
        sample(pid);
        return (
          filledBy === "box" && performance.now() - measuredAt > GRACE_MS && this.exhaustedResource() !== undefined
        );
      },
      /** Throws if something else filled the disk, once there is room for another try. Returns whether the box did. */
      finish: async (signal: AbortSignal | undefined): Promise<boolean> => {
        sample();
        if (filledBy !== "other") return filledBy === "box";
        await requireFreeSpace(this.root, WAIT_SECONDS, signal);
        throw new Fault("disk-was-full", "Something else filled the disk while the command ran.");
      },
    };
  }

  /** Removes the largest files that the box has written, until there is room to collect and grade the rest. */
  makeRoom(): void {
    const files = this.written().filter(({ stats }) => stats.isFile());
    files.sort((a, b) => b.stats.blocks - a.stats.blocks || b.stats.ctimeMs - a.stats.ctimeMs);
    for (const { path, stats } of files) {
      const isInTheWay = stats.size >= LARGE_FILE ? !hasFreeSpace(this.root) : this.exhaustedResource() !== undefined;
      if (!isInTheWay) return;
      rmSync(path, { force: true });
    }
  }

  private freeSpace(): DiskSpace {
    const { bavail, bsize, ffree, files } = statfsSync(this.root);
    // Some file systems have no limit on the number of files, and report none as free.
    const room = { bytes: bavail * bsize, files: files > 0 ? ffree : Number.POSITIVE_INFINITY };
    this.mostFreeSpace.bytes = Math.max(this.mostFreeSpace.bytes, room.bytes);
    this.mostFreeSpace.files = Math.max(this.mostFreeSpace.files, room.files);
    return room;
  }

  private exhaustedResource(): keyof DiskSpace | undefined {
    const room = this.freeSpace();
    return (["bytes", "files"] as const).find((what) => room[what] < FULL[what]);
  }

  private hasTakenMuchOf(what: keyof DiskSpace, pid: number | undefined): boolean {
    const files = [...this.written().map(({ stats }) => stats), ...(pid ? deletedOpenFiles(pid) : [])];
    const taken = what === "files" ? files.length : files.reduce((sum, { blocks }) => sum + blocks * 512, 0);
    return taken >= Math.max(CULPRIT_MINIMUM[what], CULPRIT_SHARE * this.mostFreeSpace[what]);
  }

  private written(): { path: string; stats: Stats }[] {
    const found: { path: string; stats: Stats }[] = [];
    const folders = [...this.folders];
    for (const folder of folders) {
      for (const path of entriesOf(folder)) {
        const stats = statsOf(path);
        if (stats?.isDirectory()) folders.push(path);
        if (stats && stats.ctimeMs >= this.openedAt - 10) found.push({ path, stats });
      }
    }
    return found;
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
