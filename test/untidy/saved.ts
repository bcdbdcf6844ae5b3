import { library } from "../support/product.ts";
import { fileWith } from "../support/swe-bench.ts";

const CODE_PAGE = { "“": "\x93", "”": "\x94", "€": "\x80" };
const utf16 = (text) => Buffer.from(text, "utf16le");

/** Text that every encoding here can hold, and that Latin-1 cannot. */
export const ACCENTED = "Où “café” costs 5 €";

export const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16LE": (text) => utf16(`\ufeff${text}`),
  "UTF-16BE": (text) => utf16(`\ufeff${text}`).swap16(),
  "UTF-16LE without a mark": utf16,
  "Windows-1252": (text) =>
    Buffer.from(
      text.replace(/[“”€]/g, (char) => CODE_PAGE[char]),
      "latin1",
    ),
};

/** Each encoding, with CRLF and blank lines at both ends. */
export const ON_WINDOWS = Object.entries(ENCODINGS).map(([name, encode]) => [
  name,
  (text) => encode(`\n${text}\n\n`.replaceAll("\n", "\r\n")),
]);

export function pullWith(more = {}) {
  const change = { change_type: "F.2 Logic", change_discussion: { discussion_summary: "Doubles" } };
  return {
    repo: "acme/calc",
    instance_id: "calc-1",
    pr_title: "Double it",
    change_introduced: true,
    changes: [change],
    base_commit: "a".repeat(40),
    created_at: "2024-01-05T10:00:00+00:00",
    pr_commits: [{ sha: "b".repeat(40), diff: [{ file: "a.py", patch: "@@ -1 +1 @@\n-old\n+new" }] }],
    ...more,
  };
}

/** The first task of a dataset, in full, with its benchmark's variant. */
export async function firstTask(content, source = fileWith("flask.jsonl", content)) {
  using trial = library();
  const { name, tasks, variant } = await trial.import(source);
  return { ...(await trial.task(name, tasks[0].id)).tasks[0], variant };
}
