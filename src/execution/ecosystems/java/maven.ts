import { existsSync, realpathSync } from "node:fs";
import { link, mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Tree } from "../../../repository/trees/tree.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import { mavenRegistries } from "../../installs/registries.ts";
import type { InstallSite } from "../ecosystem.ts";
import { compareVersions } from "../toolchains.ts";
import { POM } from "./builds.ts";
import { coordinatesOf, pom } from "./pom.ts";

/** Checks of style, licences and coverage are not tests, and would fail a submission for what nobody asked of it. */
const SKIPPED_PLUGINS =
  `animal.sniffer buildNumber checkstyle cpd cyclonedx enforcer findbugs fmt forbiddenapis formatter
  impsort jacoco japicmp license maven.buildNumber maven.gitcommitid maven.javadoc modernizer pmd rat revapi sortpom spdx
  spotbugs spotless spotless.apply spotless.check spring-javaformat`.split(/\s+/);

export const MAVEN_FLAGS = [
  "--batch-mode",
  "--no-transfer-progress",
  "-Dstyle.color=never",
  ...SKIPPED_PLUGINS.map((name) => `-D${name}.skip=true`),
];

export function testArguments(modules: string[], tests: string): string[] {
  const chosen = modules.every((module) => module === "")
    ? ["--non-recursive"]
    : ["--also-make", "--projects", modules.map((module) => module || ".").join(",")];
  return [...chosen, `-Dtest=${tests}`, "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false", "test"];
}

/** The folders that compiling fills. Reports are left out, since an old one would be taken for new. */
export function compiledFolders({ paths }: Tree): string[] {
  const parts = ["classes", "test-classes", "maven-status", "generated-sources", "generated-test-sources"];
  const modules = paths.filter((path) => basename(path) === POM).map(dirname);
  return modules.flatMap((module) => parts.map((part) => join(module, "target", part)));
}

/** Jars of the project's own modules, of this release or a later one, that Maven and its plugins run on. */
export async function laterJars(
  tree: Tree,
  maven: string,
  repository: { host: string; inside: string },
): Promise<string[]> {
  const modules = (await tree.texts(tree.paths.filter((path) => basename(path) === POM))).map(coordinatesOf);
  const jars = entriesOf(join(maven, "lib")).filter((path) => existsSync(path));
  return modules.flatMap(({ group, artifact, version }) => {
    const least = version.endsWith("SNAPSHOT") ? 0 : 1;
    const isLater = (other = "") => /^\d/.test(other) && compareVersions(other, version) >= least;
    const folder = join(...group.split("."), artifact);
    const fetched = entriesOf(join(repository.host, folder)).filter(
      (path) => isLater(basename(path)) && entriesOf(path).some((file) => file.endsWith(".jar")),
    );
    return [
      ...jars.filter((path) => isLater(`/${basename(realpathSync(path))}`.split(`/${artifact}-`)[1])),
      ...fetched.map((path) => join(repository.inside, folder, basename(path))),
    ];
  });
}

export function xmlText(text: string): string {
  return text.replace(/[<&]/g, (char) => `&#${char.charCodeAt(0)};`);
}

/**
 * Fills the environment's own Maven repository, and lists the libraries that the build names. Earlier downloads are
 * reused.
 */
export async function installMaven(
  mvn: string,
  site: InstallSite,
  { modules, cache, env }: { modules: string[]; cache: string; env: Record<string, string> },
): Promise<string[]> {
  const { installer, target, base, tree } = site;
  const shared = join(cache, "downloads", "maven");
  const repository = join(target, "maven");
  const settings = join(site.checkout, ".repotrial-settings.xml");
  await writeFile(settings, settingsWith(shared));
  await mkdir(shared, { recursive: true });
  installer.show(shared);
  // Maven fetches its test runner only if there are tests to run. The pattern below matches all classes, and no method.
  const flags = [...MAVEN_FLAGS, "--global-settings", settings, `-Dmaven.repo.local=${repository}`];
  const run = (cwd: string, chosen: string[]) =>
    installer.attempt(
      [mvn, ...flags, "-Dmaven.test.failure.ignore=true", ...testArguments(chosen, "*Test*#noTestHasThisName")],
      { cwd, env, registries: [mavenRegistries], credentials: "registries" },
    );
  const poms = tree.paths.filter((path) => basename(path) === POM);
  const filesOf = async () => (await readdir(repository, { recursive: true }).catch(() => [])).sort();
  try {
    if ((await run(site.checkout, modules)) === undefined) throw installer.failure();
    const earlier = modules.filter((module) => base?.tree.has(join(module, POM)));
    if (base && earlier.length > 0) {
      if ((await run(base.checkout, earlier)) === undefined && installer.hadOutage) throw installer.failure();
      // The code before the fix is also built as a submission will be.
      let isMixed = false;
      for (const path of poms.filter((file) => base.tree.has(file) && !base.tree.isLink(file))) {
        const basePom = await base.tree.text(path);
        const fixedPom = await tree.text(path);
        isMixed ||= pom.restore(basePom, fixedPom) !== fixedPom;
        await writeFile(join(base.checkout, path), pom.restore(basePom, fixedPom));
      }
      if (isMixed && (await run(base.checkout, earlier)) === undefined) throw installer.failure();
    }
  } finally {
    const isRelease = (file: string) => /\.(jar|pom|zip|exe)(\.sha1)?$/.test(file) && !file.includes("SNAPSHOT");
    for (const path of (await filesOf()).filter(isRelease)) {
      await mkdir(dirname(join(shared, path)), { recursive: true });
      await link(join(repository, path), join(shared, path)).catch(() => {});
    }
  }

  const files = await filesOf();
  // These tie each file to the server that it came from, which a workspace's settings do not know.
  for (const path of files.map((file) => join(repository, file))) {
    if (/\/(_remote\.repositories|resolver-status\.properties)$|\.lastUpdated$/.test(path)) await rm(path);
    else if (/\/maven-metadata-[^/]*\.xml$/.test(path))
      await rename(path, join(dirname(path), "maven-metadata-local.xml"));
  }
  const named = new Set((await tree.texts(poms)).join("").match(/(?<=>)[\w.-]+(?=<)/g));
  const libraries = files.flatMap((path) => {
    const [, version = "", name = "", ...group] = path.split("/").reverse();
    return path.endsWith(".jar") && named.has(name) && named.has(version) && !name.includes("plugin")
      ? { name: `${group.reverse().join(".")}:${name}`, version }
      : [];
  });
  // Where there are several, the others are those of Maven's own plugins, which differ from machine to machine.
  const isOnly = ({ name }: { name: string }) => libraries.filter((other) => other.name === name).length === 1;
  return libraries.filter(isOnly).map(({ name, version }) => `${name}:${version}`);
}

function settingsWith(shared: string): string {
  const policy =
    "<releases><checksumPolicy>ignore</checksumPolicy></releases><snapshots><enabled>false</enabled></snapshots>";
  const entry = `<id>repotrial-downloads</id><url>${xmlText(pathToFileURL(shared).href)}</url>${policy}`;
  return `<settings>
  <profiles><profile>
    <id>repotrial</id>
    <repositories><repository>${entry}</repository></repositories>
    <pluginRepositories><pluginRepository>${entry}</pluginRepository></pluginRepositories>
  </profile></profiles>
  <activeProfiles><activeProfile>repotrial</activeProfile></activeProfiles>
</settings>
`;
}
