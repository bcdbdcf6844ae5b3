import { existsSync } from "node:fs";
import { mkdir, rename, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { entriesOf } from "../../../core/host-paths.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { assetPath } from "../../assets.ts";
import type { InstallSite } from "../ecosystem.ts";

/** The tools start anew for each command, and run for too short a time to gain from the optimising compiler. */
export const FIRST_TIER = "-XX:TieredStopAtLevel=1";

/** Where people keep their repositories and credentials. */
const OWN_FILES = ["gradle.properties", "init.d", "init.gradle", "init.gradle.kts"];

const FLAGS = ["--no-daemon", "--console=plain"];

/** For a workspace. Gradle builds in a second JVM, which gets the project's own options after ours. */
export async function gradleFlags(tree: Tree): Promise<string[]> {
  const properties = (await tree.text("gradle.properties")).replace(/\\\r?\n\s*/g, "").replace(/\\(?=[:=])/g, "");
  const own = /^\s*org\.gradle\.jvmargs\s*[=:](.*)/m.exec(properties)?.[1]?.trim() ?? "";
  return [...FLAGS, `-Dorg.gradle.jvmargs=${FIRST_TIER} ${own}`.trim()];
}

/** Keeps of a Gradle home only the downloaded modules. The rest holds the project's compiled scripts and outputs. */
export async function installGradle(
  gradle: string,
  { checkout, base, installer, target }: InstallSite,
  { modules, env }: { modules: string[]; env: Record<string, string> },
): Promise<string[]> {
  const home = join(target, "../gradle-home");
  await mkdir(home, { recursive: true });
  for (const name of OWN_FILES) {
    const own = join(process.env.GRADLE_USER_HOME ?? join(homedir(), ".gradle"), name);
    if (existsSync(own)) await symlink(own, join(home, name));
  }
  const argv = [gradle, ...FLAGS, "--init-script", assetPath("gradle/download.gradle"), "repotrialDownload"];
  const variables = { ...env, GRADLE_USER_HOME: home, REPOTRIAL_MODULES: modules.join("\n") };
  await installer.run(argv, { cwd: checkout, env: variables });
  if (base) await installer.attempt(argv, { cwd: base.checkout, env: variables });
  if (installer.wasCutOff) throw installer.failure();

  const [from, to] = [join(home, "caches/modules-2"), join(target, "gradle/caches/modules-2")];
  await mkdir(join(to, ".."), { recursive: true });
  if (existsSync(from)) await rename(from, to);
  const files = join(to, "files-2.1");
  const versions = entriesOf(files).flatMap(entriesOf).flatMap(entriesOf);
  const hasJar = (folder: string) =>
    entriesOf(folder)
      .flatMap(entriesOf)
      .some((path) => path.endsWith(".jar"));
  return versions.filter(hasJar).map((folder) => relative(files, folder).replaceAll("/", ":"));
}
