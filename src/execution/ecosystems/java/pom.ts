import { posix } from "node:path";
import { anyOf } from "../../patterns.ts";
import type { ConfigSection } from "../../project-files/config-sections.ts";
import type { TreesToFit } from "../ecosystem.ts";
import { POM, withoutComments } from "./builds.ts";

const DEPENDENCY = /<dependency>[\s\S]*?<\/dependency>/g;
const VERSION = /(?<=<version>)[^<]*/;
/** The sections whose coordinates and dependencies are not the module's own. */
const OTHER_SECTIONS = /<(dependencyManagement|build|profiles|reporting)>[\s\S]*?<\/\1>/g;
/** The hidden tests were written for the real fix's versions of these. */
const FOR_TESTS = anyOf(
  {
    testLibrary: /test|junit|mockito|assertj|hamcrest|truth|spock/,
    buildTool: /plugin|maven|surefire|\b(java|jdk)\.|compiler/,
    unreleased: /SNAPSHOT/,
  },
  "i",
);

const nameOf = (xml: string) =>
  ["groupId", "artifactId"].map((tag) => new RegExp(`<${tag}>([^<]*)`).exec(xml)?.[1]).join(":");
/** If a library is named twice, the entry with a version wins, since the other takes its version from that one. */
const dependenciesOf = (xml: string) => {
  const entries = xml.match(DEPENDENCY) ?? [];
  return new Map(
    [...entries, ...entries.filter((entry) => VERSION.test(entry))].map((entry) => [nameOf(entry), entry]),
  );
};
const isRelease = (version: string | undefined): version is string =>
  /^\d[\w.-]*$/.test(version ?? "") && !FOR_TESTS.test(version ?? "");

/** A module's own coordinates, which it may leave to its parent. */
export function coordinatesOf(xml: string): { group: string; artifact: string; version: string } {
  const top = withoutComments(xml).replace(OTHER_SECTIONS, "").replace(DEPENDENCY, "");
  const withoutParent = top.replace(/<parent>[\s\S]*?<\/parent>/, "");
  const [group = "", artifact = "", version = ""] = ["groupId", "artifactId", "version"].map((tag) => {
    const pattern = new RegExp(`(?<=<${tag}>)[^<]*`);
    return (pattern.exec(withoutParent) ?? pattern.exec(top))?.[0].trim();
  });
  return { group, artifact, version };
}

/** A property may hold the flag, so it is replaced and not removed. */
function lenient(xml: string): string {
  return xml
    .replace(/(?<=<(?:failOnWarnings?|maven\.compiler\.failOnWarning)>)(?!false<)[^<]+/g, "false")
    .replace(/(?<=>\s*)-Werror(?=\s*<)/g, "-nowarn")
    .replace(/<Werror\s*\/>/g, "");
}

/** A warning is no test, and must not keep the tests from running. */
export async function withoutStrictWarnings({ submitted }: TreesToFit): Promise<Map<string, string>> {
  const paths = submitted.paths.filter((path) => posix.basename(path) === POM && !/(^|\/)src\//.test(path));
  const texts = await submitted.texts(paths);
  return new Map(
    texts.map(lenient).flatMap((text, index) => (text === texts[index] ? [] : [[paths[index] as string, text]])),
  );
}

/**
 * A build can run anything, so the POM comes from the real fix. Only the libraries of a submission's code are taken
 * from its POM.
 */
export const pom: ConfigSection = {
  file: POM,
  restore(submitted, trusted) {
    if (trusted === "") return submitted;
    const submittedXml = withoutComments(submitted);
    const trustedXml = withoutComments(trusted);
    const wanted = dependenciesOf(submittedXml);
    const known = dependenciesOf(trustedXml);
    // The modules keep the real fix's version. With another, Maven would take a published release in a sibling's place.
    const submittedModule = coordinatesOf(submittedXml);
    const trustedModule = coordinatesOf(trustedXml);
    const isSibling = (xml: string) =>
      [trustedModule.group, `\${project.groupId}`].some((group) => nameOf(xml).startsWith(`${group}:`));
    const text = trustedXml
      .replace(DEPENDENCY, (xml) => {
        const version = VERSION.exec(wanted.get(nameOf(xml)) ?? "")?.[0];
        if (isSibling(xml) && VERSION.exec(xml)?.[0] === trustedModule.version) return xml;
        return isRelease(version) && !FOR_TESTS.test(xml) ? xml.replace(VERSION, version) : xml;
      })
      .replace(/<([\w.-]+[.-]version|version\.[\w.-]+)>[^<]*/g, (all, name: string) => {
        const version = submittedXml.split(`<${name}>`)[1]?.split("<")[0];
        if (version === submittedModule.version && all.endsWith(`>${trustedModule.version}`)) return all;
        return isRelease(version) && !FOR_TESTS.test(name) ? `<${name}>${version}` : all;
      });
    const added = [...dependenciesOf(submittedXml.replace(OTHER_SECTIONS, ""))].flatMap(([name, xml]) => {
      if (known.has(name) || FOR_TESTS.test(xml) || xml.includes("systemPath")) return [];
      const hasProjectVersion = isSibling(xml) && VERSION.exec(xml)?.[0] === submittedModule.version;
      return hasProjectVersion ? xml.replace(VERSION, () => trustedModule.version) : xml;
    });
    if (added.length === 0) return text === trustedXml ? trusted : text;
    const masked = text.replace(OTHER_SECTIONS, (part) => " ".repeat(part.length));
    const inList = masked.indexOf("</dependencies>");
    const offset = inList >= 0 ? inList : masked.lastIndexOf("</project>");
    const list = inList >= 0 ? added.join("\n") : `<dependencies>${added.join("\n")}</dependencies>`;
    return text.slice(0, offset) + list + text.slice(offset);
  },
};
