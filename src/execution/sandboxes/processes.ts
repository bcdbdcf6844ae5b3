import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename } from "node:path";
import { promisify } from "node:util";
import { memo } from "../../common/memo.ts";
import { entriesOf } from "../../system/host-paths.ts";

const HAS_PROC = existsSync("/proc/self/status");
/** Most kernels list a process's children, which saves reading every process of the machine several times a second. */
const LISTS_CHILDREN = existsSync(`/proc/self/task/${process.pid}/children`);

interface Process {
  pid: number;
  parent: number;
  kilobytes: number;
}

/** The memory that a process and its descendants hold, in megabytes. */
export async function memoryOfTree(root: number): Promise<number> {
  if (LISTS_CHILDREN) return descendantsOf(root).reduce((sum, pid) => sum + readProcess(pid).kilobytes, 0) / 1024;
  const children = new Map<number, Process[]>();
  const tree: Process[] = [];
  for (const entry of await listProcesses()) {
    if (entry.pid === root) tree.push(entry);
    else memo(children, entry.parent, () => []).push(entry);
  }
  for (const { pid } of tree) tree.push(...(children.get(pid) ?? []));
  return tree.reduce((sum, { kilobytes }) => sum + kilobytes, 0) / 1024;
}

/** The processes that inherited the variable `mark`, which finds those that left their process group. */
export async function markedProcesses(mark: string): Promise<number[]> {
  if (HAS_PROC) return pids().filter((pid) => readProc(pid, "environ").includes(mark));
  return (await ps(["-AEww", "-o", "pid=,command="])).flatMap((line) =>
    line.includes(mark) ? [Number.parseInt(line, 10)] : [],
  );
}

/** The files that a process and its descendants hold open after deleting them. They still take space. */
export function deletedOpenFiles(root: number): Stats[] {
  const files = new Map<number, Stats>();
  for (const descriptor of descendantsOf(root).flatMap((pid) => entriesOf(`/proc/${pid}/fd`))) {
    try {
      const stats = statSync(descriptor);
      if (stats.isFile() && stats.nlink === 0) files.set(stats.ino, stats);
    } catch {
      // It has been closed.
    }
  }
  return [...files.values()];
}

/** How many processes the kernel has killed for lack of memory since it started. 0 if the system does not say. */
export function outOfMemoryKills(): number {
  const counters = existsSync("/proc/vmstat") ? readFileSync("/proc/vmstat", "latin1") : "";
  return Number(/^oom_kill (\d+)/m.exec(counters)?.[1] ?? 0);
}

async function listProcesses(): Promise<Process[]> {
  if (HAS_PROC) return pids().map(readProcess);
  return (await ps(["-A", "-o", "pid=,ppid=,rss="])).map((line) => {
    const [pid = 0, parent = 0, kilobytes = 0] = line.trim().split(/\s+/).map(Number);
    return { pid, parent, kilobytes };
  });
}

export function descendantsOf(root: number): number[] {
  const tree = [root];
  for (const pid of tree) {
    for (const thread of entriesOf(`/proc/${pid}/task`)) {
      tree.push(...(readProc(pid, `task/${basename(thread)}/children`).match(/\d+/g) ?? []).map(Number));
    }
  }
  return tree;
}

function readProcess(pid: number): Process {
  const status = readProc(pid, "status");
  const field = (name: string) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(status)?.[1] ?? 0);
  // Pages of files are shared between processes and can be dropped, so they do not count.
  return { pid, parent: field("PPid"), kilobytes: field("RssAnon") + field("RssShmem") };
}

function pids(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

async function ps(args: string[]): Promise<string[]> {
  const { stdout } = await promisify(execFile)("ps", args, { maxBuffer: 2 ** 26 }).catch(() => ({ stdout: "" }));
  return stdout.split("\n").filter(Boolean);
}
