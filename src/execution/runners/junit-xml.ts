import { XMLParser } from "fast-xml-parser";
import { listAt, textAt, valueAt } from "../config-files.ts";
import type { TestEvent } from "./test-event.ts";

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  parseTagValue: false,
  trimValues: false,
  htmlEntities: true,
  processEntities: { maxTotalExpansions: Number.POSITIVE_INFINITY },
});

/** The results in a JUnit XML report, or undefined if it is none. `root` is taken out of paths and names. */
export function parseJunit(xml: string, root: string): TestEvent[] | undefined {
  let document: unknown;
  try {
    // A report needs no entities of its own, and they are the way to make a parser run out of memory.
    if (xml.includes("<!ENTITY")) return undefined;
    document = parser.parse(xml.replace(/^\uFEFF/, ""), true);
  } catch {
    return undefined;
  }
  const tops = valueAt(document, "testsuites") === undefined ? [document] : listAt(document, "testsuites");
  if (tops[0] === document && valueAt(document, "testsuite") === undefined) return undefined;

  const portable = (text: string) => text.replaceAll(`${root}/`, "");
  const visit = (suite: unknown, titles: string[]): TestEvent[] => [
    ...listAt(suite, "testcase").map((test): TestEvent => {
      const [problem] = [...listAt(test, "failure"), ...listAt(test, "error")];
      const skipped =
        valueAt(test, "skipped") !== undefined || /^(notrun|skipped|disabled)$/.test(textAt(test, "@status") ?? "");
      const parts = [...titles, textAt(test, "@classname"), textAt(test, "@name")];
      return {
        event: "result",
        file: portable(textAt(test, "@file") ?? ""),
        id: portable(parts.filter((part, index) => part && part !== parts[index - 1]).join(" > ")),
        status: problem !== undefined ? "failed" : skipped ? "skipped" : "passed",
        message: (textAt(problem, "@message") ?? "").slice(0, 500),
      };
    }),
    ...listAt(suite, "testsuite").flatMap((inner) => visit(inner, [...titles, textAt(inner, "@name") ?? ""])),
  ];
  return tops.flatMap((top) => visit(top, []));
}
