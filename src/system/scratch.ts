import { randomUUID } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readdir, realpath, rename, rm, writeFile } from "node:fs/promises";
import { hostname, tmpdir, userInfo } from "node:os";
import { dirname, join, resolve } from "node:path";
import { hashBytes } from "../common/hash.ts";
import { codeOf } from "../domain/errors.ts";
import { launchQuickly } from "./launcher.ts";

/** A folder that is removed when it goes out of scope, or by a later process if this one is killed. */
export interface Scratch extends AsyncDisposable {
  path: string;
}

const MACHINE = hashBytes(hostname() + pidNamespace()).slice(0, 6);
const USER = process.getuid?.() ?? userInfo().username;
const PREFIX = `repotrial-${MACHINE}${USER}-`;
const swept = new Map<string, Promise<void>>();

export const isScratchName = (name: string) => name.startsWith("repotrial-");

export async function scratch(parent = tmpdir(), remove = removeTree): Promise<Scratch> {
  await mkdir(parent, { recursive: true });
  if (!swept.has(parent)) swept.set(parent, removeAbandoned(parent));
  await swept.get(parent);
  const path = await realpath(await mkdtemp(join(parent, `${PREFIX}${process.pid}-`)));
  return { path, [Symbol.asyncDispose]: () => remove(path) };
}

/** Fills `folder` unless it exists. It appears whole or not at all, so processes can share it without locks. */
export async function fillOnce(folder: string, fill: (partial: string) => Promise<void>): Promise<string> {
  if (existsSync(folder)) return folder;
  await using partial = await scratch(dirname(folder));
  const content = join(partial.path, "content");
  await mkdir(content);
  await fill(content);
  await publish(content, folder);
  return folder;
}

/** Writes a file atomically. */
export async function writeAtomically(file: string, content: string): Promise<void> {
  const partial = `${file}.${randomUUID()}`;
  await writeFile(partial, content);
  await rename(partial, file);
}

/** Moves a finished folder into place. If another process was first, its copy stays. */
export async function publish(finished: string, folder: string): Promise<void> {
  try {
    await rename(finished, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  }
}

/** Removes a tree, also where a test or an agent took away the permission to enter a folder. */
export async function removeTree(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true, maxRetries: 2 });
  } catch {
    await restorePermissions(path);
    await rm(path, { recursive: true, force: true, maxRetries: 2 });
  }
}

/** Like `removeTree`, for thousands of files, which `rm` removes many times faster. */
export async function removeLargeTree(path: string): Promise<void> {
  const removal = await launchQuickly({
    argv: ["rm", "-rf", "--", resolve(path)],
    cwd: "/",
    env: { PATH: process.env.PATH },
  });
  if (removal?.code !== 0) await removeTree(path);
}

async function restorePermissions(folder: string): Promise<void> {
  await chmod(folder, 0o700).catch(() => {});
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    if (entry.isDirectory()) await restorePermissions(join(folder, entry.name));
  }
}

async function removeAbandoned(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    if (!name.startsWith(PREFIX) || isAlive(Number.parseInt(name.slice(PREFIX.length), 10))) continue;
    await removeTree(join(parent, name)).catch(() => {});
  }
}

/** Returns the empty string for the machine's own namespace. A process id says nothing about a process in another namespace. */
function pidNamespace(): string {
  try {
    return readlinkSync("/proc/self/ns/pid").replace("pid:[4026531836]", "");
  } catch {
    return "";
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}
