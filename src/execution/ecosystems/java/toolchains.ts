import { existsSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pathFolders } from "../../../system/find-program.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import { lineCurrentAt, lineOf, type Toolchain, type ToolchainSource } from "../toolchains.ts";

/** The long-term releases. */
const RELEASES = { "8": "2014-03-18", "11": "2018-09-25", "17": "2021-09-14", "21": "2023-09-19", "25": "2025-09-16" };

const sdkman = (name: string) => entriesOf(join(homedir(), ".sdkman/candidates", name)).reverse();
const programsIn = (prefixes: string[], name: string) =>
  [...pathFolders(), ...prefixes.map((prefix) => join(prefix, "bin"))]
    .map((folder) => join(folder, name))
    .filter((path) => existsSync(path));

export const jdkSource: ToolchainSource = {
  title: "Java",
  condaPackage: "openjdk",
  program: "bin/javac",
  candidates() {
    const mac = entriesOf("/Library/Java/JavaVirtualMachines").map((folder) => join(folder, "Contents/Home"));
    const fromJavaHome = process.env.JAVA_HOME ? [join(process.env.JAVA_HOME, "bin/javac")] : [];
    return [
      ...fromJavaHome.filter((path) => existsSync(path)),
      ...programsIn([...entriesOf("/usr/lib/jvm"), ...mac, ...sdkman("java")], "javac"),
    ];
  },
  async probe(candidate) {
    const program = realpathSync(candidate);
    const prefix = dirname(dirname(program));
    const release = await readFile(join(prefix, "release"), "utf8").catch(() => "");
    const [, version, line] = /^JAVA_VERSION="((?:1\.)?(\d+)[^"]*)"/m.exec(release) ?? [];
    return version && line ? { line, version, program, prefix } : undefined;
  },
};

/**
 * A build tool's version is read from the name of one of its jars, since asking the tool takes a JDK and several
 * seconds.
 */
function toolSource(title: string, name: string, jar: RegExp, line: (version: string) => string): ToolchainSource {
  const folder = title.toLowerCase();
  return {
    title,
    condaPackage: folder,
    program: `bin/${name}`,
    candidates: () => programsIn(sdkman(folder), name),
    async probe(candidate) {
      const home = dirname(dirname(realpathSync(candidate)));
      for (const prefix of [
        home,
        ...["libexec", `opt/${folder}`, `libexec/${folder}`].map((inner) => join(home, inner)),
      ]) {
        const jars = entriesOf(join(prefix, "lib")).flatMap((path) =>
          jar.test(path) ? [path, realpathSync(path)] : [],
        );
        const version = jars.map((path) => /-(\d+\.\d[\d.]*)[^/]*\.jar$/.exec(path)?.[1]).find(Boolean);
        const program = join(prefix, "bin", name);
        if (jars.length > 0 && existsSync(program))
          return { line: line(version ?? "3"), version: version ?? "3", program, prefix };
      }
      return undefined;
    },
  };
}

export const mavenSource = toolSource("Maven", "mvn", /\/maven-core-[^/]*\.jar$/, lineOf);
export const gradleSource = toolSource(
  "Gradle",
  "gradle",
  /\/gradle-launcher-[^/]*\.jar$/,
  (version) => version.split(".")[0] as string,
);

/**
 * The JDKs to try for a commit, best first: the installed one nearest to that of `date`, the three nearest releases,
 * and one more that is installed.
 */
export function javaLines(least: number, date: string, installed: Toolchain[]): string[] {
  const current = Math.max(least, Number(lineCurrentAt(RELEASES, date, 365)));
  const near = (lines: string[]) =>
    lines
      .filter((line) => Number(line) >= least)
      .sort((a, b) => Math.abs(Number(a) - current) - Math.abs(Number(b) - current) || Number(a) - Number(b));
  const nearestInstalled = near(installed.map(({ line }) => line));
  return [
    ...new Set([
      ...nearestInstalled.slice(0, 1),
      ...near(Object.keys(RELEASES)).slice(0, 3),
      ...nearestInstalled.slice(1, 2),
    ]),
  ];
}
