import { XMLParser } from "fast-xml-parser";
import { listAt, textAt, valueAt } from "../project-files/config-files.ts";
import type { Status, TestEvent } from "./test-event.ts";

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  parseTagValue: false,
  trimValues: false,
  htmlEntities: true,
  processEntities: { maxTotalExpansions: Number.POSITIVE_INFINITY },
});

export interface JunitCase {
  /** The names of the suites that hold it, the outermost first. */
  suites: string[];
  className: string;
  name: string;
  file: string;
  status: Status;
  message: string;
}

/** The cases in a JUnit XML report, or undefined if the text is not such a report. */
export function junitCases(xml: string): JunitCase[] | undefined {
  let document: unknown;
  try {
    // A report needs no entities of its own, and they are the way to make a parser run out of memory.
    if (xml.replace(/<!\[CDATA\[[\s\S]*?\]\]>/g, "").includes("<!ENTITY")) return undefined;
    document = parser.parse(xml.replace(/^\uFEFF/, ""), true);
  } catch {
    return undefined;
  }
  const tops = valueAt(document, "testsuites") === undefined ? [document] : listAt(document, "testsuites");
  if (tops[0] === document && valueAt(document, "testsuite") === undefined) return undefined;
  return tops.flatMap((top) => casesIn(top, []));
}

function casesIn(suite: unknown, suites: string[]): JunitCase[] {
  const direct = listAt(suite, "testcase").map((test) => caseOf(test, suites));
  const nested = listAt(suite, "testsuite").flatMap((inner) =>
    casesIn(inner, [...suites, textAt(inner, "@name") ?? ""]),
  );
  return [...direct, ...nested];
}

function caseOf(test: unknown, suites: string[]): JunitCase {
  const [problem] = [...listAt(test, "failure"), ...listAt(test, "error")];
  const isSkipped =
    valueAt(test, "skipped") !== undefined || /^(notrun|skipped|disabled)$/.test(textAt(test, "@status") ?? "");
  let status: Status = isSkipped ? "skipped" : "passed";
  if (problem !== undefined) status = "failed";
  const type = textAt(problem, "@type") ?? "";
  const message = textAt(problem, "@message") ?? "";
  const lacksExceptionName = /\.\w+Exception$/.test(type) && !message.startsWith(type);
  return {
    suites,
    className: textAt(test, "@classname") ?? "",
    name: textAt(test, "@name") ?? "",
    file: textAt(test, "@file") ?? "",
    status,
    message: (lacksExceptionName ? `${type}: ${message}` : message).slice(0, 500),
  };
}

/** The cases of a JUnit XML report as result events. `root` is taken out of paths and names. */
export function parseJunit(xml: string, root: string): TestEvent[] | undefined {
  const portable = (text: string) => text.replaceAll(`${root}/`, "");
  return junitCases(xml)?.map(({ suites, className, name, file, status, message }) => {
    const parts = [...suites, className, name];
    const id = parts.filter((part, index) => part && part !== parts[index - 1]).join(" > ");
    return { event: "result", file: portable(file), id: portable(id), status, message };
  });
}
