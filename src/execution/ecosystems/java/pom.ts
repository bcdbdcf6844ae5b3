import { posix } from "node:path";
import type { ConfigSection } from "../../project-files/config-sections.ts";
import type { Fitting } from "../ecosystem.ts";
import { POM, withoutComments } from "./builds.ts";

const DEPENDENCY = /<dependency>[\s\S]*?<\/dependency>/g;
const VERSION = /(?<=<version>)[^<]*/;
const NOT_THE_PROJECTS = /<(dependencyManagement|build|profiles|reporting)>[\s\S]*?<\/\1>/g;
/** The hidden tests were written for the real fix's versions of these. */
const FOR_TESTS =
  /test|junit|mockito|assertj|hamcrest|truth|spock|plugin|maven|surefire|\b(java|jdk)\.|compiler|SNAPSHOT/i;

const nameOf = (xml: string) =>
  ["groupId", "artifactId"].map((tag) => new RegExp(`<${tag}>([^<]*)`).exec(xml)?.[1]).join(":");
/** Of a library that is named twice, the entry with a version counts: the other leaves that to it. */
const dependenciesOf = (xml: string) => {
  const entries = xml.match(DEPENDENCY) ?? [];
  return new Map([...entries, ...entries.filter((one) => VERSION.test(one))].map((one) => [nameOf(one), one]));
};
const isRelease = (version: string | undefined): version is string =>
  /^\d[\w.-]*$/.test(version ?? "") && !FOR_TESTS.test(version ?? "");

/** A module's own coordinates, which it may leave to its parent. */
export function coordinatesOf(xml: string): { group: string; artifact: string; version: string } {
  const top = withoutComments(xml).replace(NOT_THE_PROJECTS, "").replace(DEPENDENCY, "");
  const own = top.replace(/<parent>[\s\S]*?<\/parent>/, "");
  const [group = "", artifact = "", version = ""] = ["groupId", "artifactId", "version"].map((tag) => {
    const pattern = new RegExp(`(?<=<${tag}>)[^<]*`);
    return (pattern.exec(own) ?? pattern.exec(top))?.[0].trim();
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
export async function withoutStrictWarnings({ submitted }: Fitting): Promise<Map<string, string>> {
  const paths = submitted.paths.filter((path) => posix.basename(path) === POM && !/(^|\/)src\//.test(path));
  const texts = await submitted.texts(paths);
  return new Map(texts.map(lenient).flatMap((text, at) => (text === texts[at] ? [] : [[paths[at] as string, text]])));
}

/** A build can run anything, so it is the real fix's. Of a submission's, only the libraries that its code uses count. */
export const pom: ConfigSection = {
  file: POM,
  restore(submitted, trusted) {
    if (trusted === "") return submitted;
    const theirs = withoutComments(submitted);
    const ours = withoutComments(trusted);
    const wanted = dependenciesOf(theirs);
    const known = dependenciesOf(ours);
    // The modules have the real fix's number. Under another, Maven would take a published release in a sibling's place.
    const given = coordinatesOf(theirs);
    const own = coordinatesOf(ours);
    const isSibling = (xml: string) =>
      [own.group, `\${project.groupId}`].some((group) => nameOf(xml).startsWith(`${group}:`));
    const text = ours
      .replace(DEPENDENCY, (xml) => {
        const version = VERSION.exec(wanted.get(nameOf(xml)) ?? "")?.[0];
        if (isSibling(xml) && VERSION.exec(xml)?.[0] === own.version) return xml;
        return isRelease(version) && !FOR_TESTS.test(xml) ? xml.replace(VERSION, version) : xml;
      })
      .replace(/<([\w.-]+[.-]version|version\.[\w.-]+)>[^<]*/g, (all, name: string) => {
        const version = theirs.split(`<${name}>`)[1]?.split("<")[0];
        if (version === given.version && all.endsWith(`>${own.version}`)) return all;
        return isRelease(version) && !FOR_TESTS.test(name) ? `<${name}>${version}` : all;
      });
    const added = [...dependenciesOf(theirs.replace(NOT_THE_PROJECTS, ""))].flatMap(([name, xml]) => {
      if (known.has(name) || FOR_TESTS.test(xml) || xml.includes("systemPath")) return [];
      const isOwn = isSibling(xml) && VERSION.exec(xml)?.[0] === given.version;
      return isOwn ? xml.replace(VERSION, () => own.version) : xml;
    });
    if (added.length === 0) return text === ours ? trusted : text;
    const masked = text.replace(NOT_THE_PROJECTS, (part) => " ".repeat(part.length));
    const inList = masked.indexOf("</dependencies>");
    const at = inList >= 0 ? inList : masked.lastIndexOf("</project>");
    const list = inList >= 0 ? added.join("\n") : `<dependencies>${added.join("\n")}</dependencies>`;
    return text.slice(0, at) + list + text.slice(at);
  },
};
