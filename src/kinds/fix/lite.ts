import { parseDiff } from "../../repository/diffs/parse-diff.ts";

/** What takes a reader outside the brief: a link, a commit, a picture, or another issue. */
const OUTSIDE_REFERENCES = [
  /https?:\/\/[\w$@.&+!*(),%-]/,
  /(?<!\/)\b[0-9a-f]{40}\b|\[[0-9a-f]{23}\]/,
  /\.(png|jpe?g|gif|bmp|tiff|svg|webp|heic|ico|mp4|avi|mkv|mov|wmv|flv|webm|mpeg)/i,
  /\b(close[sd]?|fix(e[sd])?|resolve[sd]?)\s+#\d/i,
];

/** Whether a task passes the filter that made SWE-bench Lite: a brief that stands alone, a small fix, and no test of a message. */
export function isLite(brief: string, patch: string, testPatch: string): boolean {
  const [file, ...more] = parseDiff(patch);
  const isSmall = file?.status === "modified" && more.length === 0 && file.hunks.length >= 1 && file.hunks.length <= 3;
  const testsMessage = /pytest\.(raises|warns|deprecated_call)/.test(testPatch)
    ? testPatch.includes("match")
    : /assertRaises|assertOutput|checks\.Error/.test(testPatch);
  const isLongEnough = (brief.match(/\S+/g) ?? []).length > 40;
  const standsAlone = !OUTSIDE_REFERENCES.some((pattern) => pattern.test(brief));
  return isSmall && !testsMessage && isLongEnough && standsAlone;
}
