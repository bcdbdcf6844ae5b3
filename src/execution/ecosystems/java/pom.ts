import type { ConfigSection } from "../../config-sections.ts";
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

/** A build can run anything, so it is the real fix's. Of a submission's, only the libraries that its code uses count. */
export const pom: ConfigSection = {
  file: POM,
  restore(submitted, trusted) {
    if (trusted === "") return submitted;
    const [theirs, ours] = [withoutComments(submitted), withoutComments(trusted)];
    const [wanted, known] = [dependenciesOf(theirs), dependenciesOf(ours)];
    const text = ours
      .replace(DEPENDENCY, (xml) => {
        const version = VERSION.exec(wanted.get(nameOf(xml)) ?? "")?.[0];
        return isRelease(version) && !FOR_TESTS.test(xml) ? xml.replace(VERSION, version) : xml;
      })
      .replace(/<([\w.-]+[.-]version|version\.[\w.-]+)>[^<]*/g, (all, name: string) => {
        const version = theirs.split(`<${name}>`)[1]?.split("<")[0];
        return isRelease(version) && !FOR_TESTS.test(name) ? `<${name}>${version}` : all;
      });
    const added = [...dependenciesOf(theirs.replace(NOT_THE_PROJECTS, ""))].flatMap(([name, xml]) =>
      known.has(name) || FOR_TESTS.test(xml) || xml.includes("systemPath") ? [] : xml,
    );
    if (added.length === 0) return text === ours ? trusted : text;
    const masked = text.replace(NOT_THE_PROJECTS, (part) => " ".repeat(part.length));
    const inList = masked.indexOf("</dependencies>");
    const at = inList >= 0 ? inList : masked.lastIndexOf("</project>");
    const list = inList >= 0 ? added.join("\n") : `<dependencies>${added.join("\n")}</dependencies>`;
    return text.slice(0, at) + list + text.slice(at);
  },
};
