import type { Tree } from "../trees/tree.ts";

const CHANGELOG =
  /(^|\/)(change(s|-?log)|history|news|release[-_ ]?notes|releases|whats[-_]?new)(\.(md|rst|txt|markdown|adoc))?$/i;
const FRAGMENT_FOLDER = /(^|\/)(\.changeset|changelog(\.d)?|changes|news(fragments|\.d)?)\//;
const FRAGMENT_FILE = /(?!readme|_template)[^/]+\.(md|rst|txt|bugfix|feature|fix)$/;
const FRAGMENT = new RegExp(FRAGMENT_FOLDER.source + FRAGMENT_FILE.source, "i");
const HEADING_MARKUP = /#+ |[=~^-]{3,}\s*$|\[[^\]]+\]:\s|\.\. /;
const RELEASE_STATUS = /\(?unreleased\)?\s*$|released\b/;
const VERSION = /(version |v)?\d+\.\w+\S*(\s+[-/(].*)?\s*$/;
const HEADING = new RegExp(`^\\s*(${HEADING_MARKUP.source}|${RELEASE_STATUS.source}|${VERSION.source})`, "i");

/** More than this is the notes of a whole release, which describe other changes too. */
const MOST_LINES = 40;

/** The lines that a change added to the project's changelog. */
export async function changelogEntry(base: Tree, fixed: Tree, paths: string[]): Promise<string> {
  const files = paths.filter((path) => CHANGELOG.test(path) || FRAGMENT.test(path));
  const before = (await Promise.all(files.map((path) => base.text(path)))).join("\n");
  const old = new Set(before.split("\n").map((line) => line.trim()));
  const after = await Promise.all(files.map((path) => fixed.text(path)));
  const added = after
    .flatMap((text) => text.replace(/^---\r?\n[\s\S]*?\n---\r?\n/, "").split(/\r?\n/))
    .filter(
      (line, index, lines) =>
        !old.has(line.trim()) &&
        line.trim() !== "" &&
        !HEADING.test(line) &&
        !/^[=~^-]{3,}\s*$/.test(lines[index + 1] ?? ""),
    );
  return added.length > MOST_LINES ? "" : added.join("\n");
}
