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

/** Checks of style, licences and coverage are no tests, and would fail a submission for what nobody asked of it. */
export const MAVEN_FLAGS = [
  "--batch-mode",
  "--no-transfer-progress",
  "-Dstyle.color=never",
  ..."animal.sniffer buildNumber checkstyle cpd cyclonedx enforcer findbugs fmt forbiddenapis formatter impsort jacoco japicmp license maven.buildNumber maven.gitcommitid maven.javadoc modernizer pmd rat revapi sortpom spdx spotbugs spotless spotless.apply spotless.check spring-javaformat"
    .split(" ")
    .map((name) => `-D${name}.skip=true`),
];

export function testArguments(modules: string[], tests: string): string[] {
  const chosen = modules.every((one) => one === "")
    ? ["--non-recursive"]
    : ["--also-make", "--projects", modules.map((one) => one || ".").join(",")];
  return [...chosen, `-Dtest=${tests}`, "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false", "test"];
}

/** Reports are not among them: an old one would pass for new. */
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

/** Fills the environment's own repository, and lists the libraries that the build names. What was downloaded before is not again. */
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
  // Maven fetches what runs tests only when it has some to run. These are all the classes, and none of their methods.
  const own = [...MAVEN_FLAGS, "--global-settings", settings, `-Dmaven.repo.local=${repository}`];
  const run = (cwd: string, chosen: string[]) =>
    installer.attempt(
      [mvn, ...own, "-Dmaven.test.failure.ignore=true", ...testArguments(chosen, "*Test*#noTestHasThisName")],
      { cwd, env, registries: [mavenRegistries], credentials: "registries" },
    );
  const poms = tree.paths.filter((path) => basename(path) === POM);
  const filesOf = async () => (await readdir(repository, { recursive: true }).catch(() => [])).sort();
  try {
    if ((await run(site.checkout, modules)) === undefined) throw installer.failure();
    const earlier = modules.filter((one) => base?.tree.has(join(one, POM)));
    if (base && earlier.length > 0) {
      if ((await run(base.checkout, earlier)) === undefined && installer.wasCutOff) throw installer.failure();
      // The code before the fix is also built as a submission will be.
      let isMixed = false;
      for (const path of poms.filter((one) => base.tree.has(one) && !base.tree.isLink(one))) {
        const theirs = await base.tree.text(path);
        const ours = await tree.text(path);
        isMixed ||= pom.restore(theirs, ours) !== ours;
        await writeFile(join(base.checkout, path), pom.restore(theirs, ours));
      }
      if (isMixed && (await run(base.checkout, earlier)) === undefined) throw installer.failure();
    }
  } finally {
    for (const path of (await filesOf()).filter(
      (one) => /\.(jar|pom|zip|exe)(\.sha1)?$/.test(one) && !one.includes("SNAPSHOT"),
    )) {
      await mkdir(dirname(join(shared, path)), { recursive: true });
      await link(join(repository, path), join(shared, path)).catch(() => {});
    }
  }

  const files = await filesOf();
  // These tie each file to the server that it came from, which a workspace's settings do not know.
  for (const path of files.map((one) => join(repository, one))) {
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
