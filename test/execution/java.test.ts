import { expect, test } from "vitest";
import { laterJars } from "../../src/execution/ecosystems/java/maven.ts";
import { pom, withoutStrictWarnings } from "../../src/execution/ecosystems/java/pom.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

const MAIN = "calc/src/main/java/calc/Calc.java";
const TEST = "calc/src/test/java/calc/CalcTest.java";
const calc = (more) =>
  `package calc;\npublic class Calc {\n  public static int add(int a, int b) { return base.Base.ZERO + a + b; }\n${more}}\n`;
const overload = (body) => `  public static int add(int a, int b, int c) { return ${body}; }\n`;
const tests = (more) =>
  `package calc;\nimport org.junit.Test;\nimport static org.junit.Assert.*;\npublic class CalcTest {\n  @Test public void two() { assertEquals(3, Calc.add(1, 2)); }\n${more}}\n`;

const dependency = (group, name, version, more = "") =>
  `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>${more}</dependency>`;
const project = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>\n`;
const TOP = "<groupId>test.example</groupId><artifactId>top</artifactId><version>1-SNAPSHOT</version>";
const module = (name, more = "") => project(`<parent>${TOP}</parent><artifactId>${name}</artifactId>${more}`);

const STRICT =
  "<build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId><configuration><showWarnings>true</showWarnings><compilerArgs><arg>-Xlint:cast,-options</arg><arg>-Werror</arg></compilerArgs></configuration></plugin></plugins></build>";

const BUILDS = {
  mvn: {
    files: {
      "pom.xml": project(
        `${TOP}<packaging>pom</packaging><modules><module>base</module><module>calc</module><module>broken</module></modules><properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>${STRICT}`,
      ),
      "base/pom.xml": module("base"),
      "broken/pom.xml": module("broken"),
      "calc/pom.xml": module(
        "calc",
        `<dependencies>${dependency("test.example", "base", "1-SNAPSHOT")}${dependency("junit", "junit", "4.13.2", "<scope>test</scope>")}</dependencies>`,
      ),
    },
    skips: { ".mvn/maven.config": "-DskipTests\n" },
  },
  gradle: {
    files: {
      "settings.gradle": 'include "base", "calc", "broken"\n',
      "build.gradle": 'subprojects {\n  apply plugin: "java"\n  repositories { mavenCentral() }\n}\n',
      "calc/build.gradle":
        'dependencies {\n  implementation project(":base")\n  testImplementation "junit:junit:4.13.2"\n}\n',
    },
    skips: { "calc/build.gradle": "test.enabled = false\n" },
  },
};

for (const [tool, { files, skips }] of Object.entries(BUILDS)) {
  suite(`a build of several modules by ${tool}`, [tool, INSTALLS], () => {
    test("tests the module that a change touches, and a submission cannot change how or fail by a warning", async () => {
      const repo = new Repo();
      const base = repo.commit("Start", {
        ...files,
        [MAIN]: calc(""),
        [TEST]: tests(""),
        "base/src/main/java/base/Base.java": "package base;\npublic class Base { public static int ZERO = 0; }\n",
        "broken/src/main/java/Broken.java": "this does not compile\n",
      });
      repo.commit("Add three numbers", {
        [MAIN]: calc(overload("a + b + c")),
        [TEST]: tests("  @Test public void three() { assertEquals(6, Calc.add(1, 2, 3)); }\n"),
      });
      using trial = library({ proof: { repeats: 1, quickSuiteSeconds: 0 } });
      const task = await onlyTask(trial, repo);
      expect(task.key.failToPass).toEqual([`${TEST} > three`, `${TEST} > two`]);
      expect(task.key.planted).toEqual([TEST]);
      expect(task.prompt).toMatch(
        /exist yet:\n\n- .*Calc.java, in Calc: public static int add\(int a, int b, int c\)\n$/,
      );
      const { wrong } = await gradePatches(trial, task, {
        wrong: repo.patch(base, { ...skips, [MAIN]: calc(overload("(int) a")) }),
      });
      expect(wrong).toMatchObject({ score: 0, missed: [`${TEST} > three`] });
    });
  });
}

test("of a submission's pom.xml, only the libraries of its code count", () => {
  const listing = (...entries) => `<dependencies>${entries.join("")}</dependencies>`;
  const junit = (version) => dependency("junit", "junit", version);
  const own = (version) => dependency("a", "b", version);
  const submitted = project(`${listing(junit("3.8"), own("2.0"), dependency("c", "d", "1"))}<build>skip</build>`);
  expect(pom.restore(submitted, project(listing(junit("4.13"), own("1.0"))))).toBe(
    project(listing(junit("4.13"), own("2.0"), dependency("c", "d", "1"))),
  );
});

test("a submission's version counts where its pom.xml manages it apart", () => {
  const used = "<dependencies><dependency><groupId>a</groupId><artifactId>b</artifactId></dependency></dependencies>";
  const managing = (version) =>
    project(
      `<dependencyManagement><dependencies>${dependency("a", "b", version)}</dependencies></dependencyManagement>${used}`,
    );
  expect(pom.restore(managing("2.0"), managing("1.0"))).toBe(managing("2.0"));
});

test("a sibling module has the real fix's number, whichever the submission gives it", () => {
  const numbered = (version, more = "") =>
    project(
      `<groupId>a</groupId><version>${version}</version><properties><core.version>${version}</core.version></properties><dependencies>${dependency("a", "core", version)}${more}</dependencies>`,
    );
  const submitted = numbered("1.4", dependency("a", "util", "1.4") + dependency("b", "c", "1.4"));
  expect(pom.restore(submitted, numbered("1.5"))).toBe(
    numbered("1.5", `${dependency("a", "util", "1.5")}\n${dependency("b", "c", "1.4")}`),
  );
});

test("a later release of the project among Maven's own jars is told of", async () => {
  const repo = new Repo();
  const text = project("<groupId>a.b</groupId><artifactId>cli</artifactId><version>1.4-SNAPSHOT</version>");
  const tree = await repo.repository.tree(repo.commit("Start", { "pom.xml": text }));
  const jars = [
    "lib/cli-1.5.jar",
    "lib/cli-extras-2.jar",
    "a/b/cli/1.3/cli.jar",
    "a/b/cli/1.4/cli.jar",
    "a/b/cli/1.6/cli.pom",
  ];
  const host = writeFiles(folder(), Object.fromEntries(jars.map((path) => [path, ""])));
  expect(await laterJars(tree, host, { host, inside: "/env" })).toEqual([
    `${host}/lib/cli-1.5.jar`,
    "/env/a/b/cli/1.4",
  ]);
});

test("warnings are no errors, though a property says that they are", async () => {
  const repo = new Repo();
  const text = (flag, fails) =>
    project(
      `<properties><javac.strict>${flag}</javac.strict></properties><arg>\${javac.strict}</arg><failOnWarning>${fails}</failOnWarning>`,
    );
  const submitted = await repo.repository.tree(repo.commit("Start", { "pom.xml": text("-Werror", `\${strict}`) }));
  expect((await withoutStrictWarnings({ submitted })).get("pom.xml")).toBe(text("-nowarn", "false"));
});
