import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Tree } from "../../../repository/trees/tree.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import type { InstallOptions } from "../../installs/installer.ts";
import { gradleRegistries } from "../../installs/registries.ts";
import { assetPath } from "../../workspace/assets.ts";
import type { InstallSite } from "../ecosystem.ts";

/** The tools start anew for each command, and run too briefly to gain from the JVM's optimising compiler. */
export const FIRST_TIER = "-XX:TieredStopAtLevel=1";

const LINK_CACHES =
  'mkdir -p "$REPOTRIAL_GRADLE_CACHES" "$GRADLE_USER_HOME" && ln -s "$REPOTRIAL_GRADLE_CACHES" "$GRADLE_USER_HOME/caches" && exec "$@"';

const FLAGS = ["--no-daemon", "--console=plain"];

/** For a workspace. Gradle builds in a second JVM, which gets the project's own options after ours. */
export async function gradleFlags(tree: Tree): Promise<string[]> {
  const properties = (await tree.text("gradle.properties")).replace(/\\\r?\n\s*/g, "").replace(/\\(?=[:=])/g, "");
  const projectArgs = /^\s*org\.gradle\.jvmargs\s*[=:](.*)/m.exec(properties)?.[1]?.trim() ?? "";
  return [...FLAGS, `-Dorg.gradle.jvmargs=${FIRST_TIER} ${projectArgs}`.trim()];
}

/** Keeps only the downloaded modules of a Gradle home. The rest holds the project's compiled scripts and outputs. */
export async function installGradle(
  gradle: string,
  { checkout, base, installer, target }: InstallSite,
  { modules, env }: { modules: string[]; env: Record<string, string> },
): Promise<string[]> {
  const caches = join(target, "../gradle-caches");
  installer.show(assetPath("gradle"));
  const argv = [gradle, ...FLAGS, "--init-script", assetPath("gradle/download.gradle"), "repotrialDownload"];
  const options: Omit<InstallOptions, "cwd"> = {
    env: { ...env, REPOTRIAL_GRADLE_CACHES: caches, REPOTRIAL_MODULES: modules.join("\n") },
    registries: [gradleRegistries],
    credentials: "registries",
  };
  // The home lasts for one command, and its caches must outlive it.
  const withCaches = ["/bin/sh", "-c", LINK_CACHES, "sh", ...argv];
  await installer.run(withCaches, { ...options, cwd: checkout });
  if (base) await installer.attempt(withCaches, { ...options, cwd: base.checkout });
  if (installer.hadOutage) throw installer.failure();

  const from = join(caches, "modules-2");
  const to = join(target, "gradle/caches/modules-2");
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
