import { existsSync, realpathSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { globMatcher } from "../../../common/globs.ts";
import { hashData } from "../../../common/hash.ts";
import { shellWord } from "../../../common/shell-word.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import { fillOnce } from "../../../system/scratch.ts";
import { OutwardLinks } from "../../installs/outward-links.ts";
import { gradleRegistries, mavenRegistries } from "../../installs/registries.ts";
import { anyOf } from "../../patterns.ts";
import type { Ecosystem, InstallPlan, InstallSite } from "../ecosystem.ts";
import { RELEASE_LINE, type Toolchain, Toolchains } from "../toolchains.ts";
import { type BuildTool, buildOf, GRADLE_FILES, POM, withoutComments } from "./builds.ts";
import { FIRST_TIER, gradleFlags, installGradle } from "./gradle.ts";
import { compiledFolders, installMaven, laterJars, MAVEN_FLAGS, xmlText } from "./maven.ts";
import { pom, withoutStrictWarnings } from "./pom.ts";
import { gradleSource, javaLines, jdkSource, mavenSource } from "./toolchains.ts";

const Details = z.object({
  tool: z.enum(["maven", "gradle"]),
  /** The tool's release line, or for the one that the project's wrapper fetches, `wrapper-` and its version. */
  line: z.string().regex(RELEASE_LINE),
  modules: z.array(z.string()),
  inputs: z.string(),
  command: z.string().nullable(),
});
type Details = z.infer<typeof Details>;

const TOOLS = {
  maven: {
    program: "mvn",
    wrapper: "mvnw",
    properties: ".mvn/wrapper/maven-wrapper.properties",
    latest: "3.9",
    registries: mavenRegistries,
  },
  gradle: {
    program: "gradle",
    wrapper: "gradlew",
    properties: "gradle/wrapper/gradle-wrapper.properties",
    latest: "8",
    registries: gradleRegistries,
  },
};
/** A file in an environment. It holds the suffix of the folder with what the repository's wrapper fetched. */
const OWNER_FILE = "wrapper-owner";
/** The compiler recurses along a chain of calls, and a long one overflows the usual stack. */
const QUICK_START = `${FIRST_TIER} -XX:+UseSerialGC -Xss16m`;
/** What comes before the Java version in a build file. */
const JAVA_LEVEL_SETTING = anyOf({
  maven: /<(?:maven\.compiler\.)?(?:release|source)>|<java\.version>/,
  gradle: /JavaLanguageVersion\.of\(|jvmToolchain\(|VERSION_/,
});
const JAVA_LEVEL = new RegExp(String.raw`(?:${JAVA_LEVEL_SETTING.source})(?:1[._])?(\d+)`, "g");

/** An environment holds a Maven repository, or Gradle's downloads, with just what the touched modules need. */
export function javaEcosystem(cache: string, signal?: AbortSignal): Ecosystem {
  const jdks = new Toolchains(jdkSource, cache, signal);
  const tools = {
    maven: new Toolchains(mavenSource, cache, signal),
    gradle: new Toolchains(gradleSource, cache, signal),
  };

  /** A JDK that we fetched knows nothing of the certificates that this machine trusts. */
  const variablesOf = async (jdk: Toolchain, { installer }: InstallSite) => {
    const [installedJdk] = await jdks.installed();
    const stores = [installedJdk && join(installedJdk.prefix, "lib/security/cacerts"), "/etc/ssl/certs/java/cacerts"];
    const store = jdk.prefix === installedJdk?.prefix ? undefined : stores.find((path) => path && existsSync(path));
    installer.show(jdkFolder(jdk), ...(store ? [store] : []));
    return {
      JAVA_HOME: jdk.prefix,
      PATH: `${dirname(jdk.program)}:${process.env.PATH}`,
      ...(store && !process.env.JAVA_TOOL_OPTIONS && { JAVA_TOOL_OPTIONS: `"-Djavax.net.ssl.trustStore=${store}"` }),
    };
  };

  /** A wrapper is the repository's own script, so what it fetches serves only the repository that `owner` stands for. */
  const toolOf = async (
    { tool, line }: Details,
    owner: string,
    fetch?: { site: InstallSite; env: Record<string, string> },
  ) => {
    if (!line.startsWith("wrapper-")) return tools[tool].get(line);
    const { program, wrapper } = TOOLS[tool];
    const prefix = await fillOnce(join(cache, "toolchains", `${tool}-${line}${owner}`), async (folder) => {
      if (!fetch)
        throw new Fault("no-toolchain", `What ${wrapper} had fetched is gone.`, { next: "Run `repotrial clean`." });
      const { installer, checkout, target } = fetch.site;
      const home = join(target, "../wrapper-home");
      // Gradle's wrapper takes its proxy and its login from the properties in its home.
      const line = `mkdir -p "$MAVEN_USER_HOME/wrapper" "$HOME/.gradle" && ln -s "$MAVEN_USER_HOME/wrapper" "$HOME/.gradle/wrapper" && exec /bin/sh ${wrapper} --version`;
      const env = { ...fetch.env, MAVEN_USER_HOME: home };
      await installer.run(["/bin/sh", "-c", line], {
        cwd: checkout,
        env,
        registries: [TOOLS[tool].registries],
        credentials: "registries",
      });
      const places = entriesOf(join(home, "wrapper/dists")).flatMap(entriesOf);
      const found = [...places, ...places.flatMap(entriesOf)].find((place) => existsSync(join(place, "bin", program)));
      if (!found) throw installer.failure(`${wrapper} left no ${program} in its usual place.`);
      await rename(realpathSync(found), folder);
      new OutwardLinks(folder).takeOut();
    });
    return { prefix, program: join(prefix, "bin", program) };
  };

  const install = async ({ toolchain, details: storedDetails }: InstallPlan, site: InstallSite) => {
    const details = Details.parse(storedDetails);
    const env = await variablesOf(await jdks.get(toolchain), site);
    const owner = `-${site.repository}`;
    const { program, prefix } = await toolOf(details, owner, { site, env });
    site.installer.show(prefix);
    const { modules, tool, command } = details;
    if (command)
      await site.installer.runLine(command, {
        cwd: site.checkout,
        env: { ...env, REPOTRIAL_ENV: site.target },
        registries: [TOOLS[tool].registries],
      });
    const quick = { MAVEN_OPTS: `${QUICK_START} ${process.env.MAVEN_OPTS ?? ""}` };
    const packages = await (tool === "maven"
      ? installMaven(program, site, { modules, cache, env: { ...env, ...quick } })
      : installGradle(program, site, { modules, env }));
    await writeFile(join(site.target, OWNER_FILE), owner);
    return { packages: [...new Set(packages)].sort(), details };
  };

  return {
    name: "java",
    extensions: /\.(java|kt|groovy|scala)$/,
    sections: [pom],
    fitTests: withoutStrictWarnings,
    homeOf: buildOf,

    async plans({ tree, base, folders: modules, date, settings }) {
      const tool: BuildTool = tree.has(POM) ? "maven" : "gradle";
      const texts = await buildTexts(tree, tool);
      const earlier = await buildTexts(base, tool);
      const withBase = earlier.length > 0 && hashData(texts) !== hashData(earlier);
      const least = leastJavaLevel(texts);
      const javas = settings.java
        ? [settings.java.replace(/^1\.|\..*/g, "")]
        : javaLines(least, date, await jdks.required());

      const { wrapper, properties, latest } = TOOLS[tool];
      const pinned = tree.has(wrapper)
        ? /^distributionUrl.*?-(\d+\.\d[\d.]*)-(bin|all)\./m.exec(await tree.text(properties))?.[1]
        : undefined;
      const wanted = pinned?.split(".", tool === "maven" ? 2 : 1).join(".") ?? latest;
      const installed = (await tools[tool].installed()).map(({ line }) => line);
      const preferred = installed.includes(wanted) || (pinned && tool === "gradle") ? wanted : (installed[0] ?? wanted);
      const [first = preferred, ...others] = new Set([
        ...(pinned ? [`wrapper-${pinned}`] : []),
        preferred,
        wanted,
        ...installed.slice(0, 1),
      ]);
      const shared = {
        tool,
        modules,
        inputs: hashData([texts, withBase && earlier]),
        command: settings.install ?? null,
      };
      // Another version of the tool can fix a build, but makes no test pass.
      const plan = (toolchain: string, line: string) => ({
        toolchain,
        details: { ...shared, line },
        withBase,
        ...(line !== first && line !== preferred && { lastResort: true }),
      });
      const [best = "", ...rest] = javas;
      return [
        ...[first, ...others].map((line) => plan(best, line)),
        ...rest.flatMap((java) => [...new Set([first, preferred])].map((line) => plan(java, line))),
      ];
    },

    resolve: install,
    failsInOwnCode: /COMPILATION ERROR/,
    replay: (recipe, _lock, site) => install(recipe, site),
    builds: async () => [null],

    async attach(recipe, folder, box, tree) {
      const details = Details.parse(recipe.details);
      const jdk = await jdks.get(recipe.toolchain);
      const tool = await toolOf(details, await readFile(join(folder, OWNER_FILE), "utf8").catch(() => ""));
      // Agents get the tool as the tests do: offline, and on this environment.
      const bin = `${basename(box.inside("env"))}-bin`;
      const settings = join(box.inside("tools"), bin, "settings.xml");
      const flags =
        details.tool === "maven"
          ? [...MAVEN_FLAGS, "--settings", settings]
          : [...(await gradleFlags(tree)), "--offline"];
      const launcher = `#!/bin/sh\nexec ${[tool.program, ...flags].map(shellWord).join(" ")} "$@"\n`;
      const repository = xmlText(join(box.inside("env"), "maven"));
      await mkdir(join(box.host("tools"), bin));
      await writeFile(join(box.host("tools"), bin, TOOLS[details.tool].program), launcher, { mode: 0o755 });
      await writeFile(
        join(box.host("tools"), bin, "settings.xml"),
        `<settings><localRepository>${repository}</localRepository><offline>true</offline></settings>\n`,
      );
      const places = { host: join(folder, "maven"), inside: join(box.inside("env"), "maven") };
      return {
        exposedCopies: () => laterJars(tree, tool.prefix, places),
        path: [join(box.inside("tools"), bin), dirname(jdk.program), join(box.inside("env"), "bin")],
        variables: {
          JAVA_HOME: jdk.prefix,
          MAVEN_OPTS: QUICK_START,
          GRADLE_OPTS: QUICK_START,
          GRADLE_USER_HOME: join(box.inside("env"), "gradle"),
        },
        mounts: [jdkFolder(jdk), tool.prefix],
        hidden: [],
        ...(details.tool === "maven" && { compiled: compiledFolders(tree) }),
      };
    },
  };
}

/** The lowest Java version that the build files name, or 0 if they name none. */
function leastJavaLevel(buildFiles: string[]): number {
  const levels = [...buildFiles.join("\n").matchAll(JAVA_LEVEL)].map(([, level]) => Number(level));
  const plausible = levels.filter((level) => level < 99);
  return plausible.length > 0 ? Math.min(...plausible) : 0;
}

/** A JDK from conda-forge takes its libraries from the folder that it is in. */
function jdkFolder({ prefix }: Toolchain): string {
  return prefix.replace(/(?<=\/conda)\/lib\/jvm$/, "");
}

/** The files that say what a build depends on, without the version of the project's next release. */
async function buildTexts(tree: Tree, tool: BuildTool): Promise<string[]> {
  const isPart = globMatcher(tool === "maven" ? [`**/${POM}`, ".mvn/*.{xml,config}"] : GRADLE_FILES);
  const texts = await tree.texts(
    tree.paths.filter((path) => isPart(path) && !/(^|\/)src\/(test|it)\/|\.jar$/.test(path)),
  );
  return texts.map((text) => withoutComments(text).replace(/[\d.]+-SNAPSHOT|\s+/g, ""));
}
