const PROSE =
  /\.(md|mdx|markdown|rst|txt|adoc|asciidoc|org|tex|rdoc|pod|man|[1-9]|po|pot|svg|ipynb)$|(^|\/)(docs?|documentation|\.changeset)\/|(^|\/)(readme|change(s|log)|news|history|authors|contributors|licen[cs]e|copying|notice|todo)(\.\w+)?$/i;
const MADE =
  /(^|\/)(node_modules|vendor|third[-_]party|dist)\/|\.(lock|sum|map|min\.(js|css)|pb\.go)$|_pb2\.py$|[-.]lock\.(json|ya?ml)$/;
const CHORES = /(^|\/)\.[^/]+(\/|$)|(^|\/)(requirements[^/]*\/|tox\.ini$|MANIFEST\.in$)/;
const DATA = /\.(json|ya?ml|toml|ini|cfg|xml|csv|in|properties)$/;

/** Written by a tool, such as a lock file, or copied in. */
export function isMade(path: string): boolean {
  return MADE.test(path);
}

/** Whether a file can bear on what the project does: not prose, not made by a tool, and not its housekeeping. */
export function bearsOnBehaviour(path: string): boolean {
  return path.endsWith("CMakeLists.txt") || !(PROSE.test(path) || MADE.test(path) || CHORES.test(path));
}

/** The same, less manifests and data. */
export function isCode(path: string): boolean {
  return bearsOnBehaviour(path) && !DATA.test(path);
}

const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/.source;
const BLOCK = /\/\*[\s\S]*?(?:\*\/|$)/.source;
const TRIPLE = /"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}/.source;

/** In each pattern the first group is a comment. The rest are strings, which may hold what looks like one. */
const COMMENTS: [RegExp, RegExp][] = [
  [
    /\.(pyi?|pyx|bzl)$/,
    new RegExp(
      `(#[^\\n]*|(?<=(?:^|[^(,=+\\\\[\\s]\\s*\\n|^\\s*\\n)[ \\t]*)[rRuU]?(?:${TRIPLE}))|${TRIPLE}|${STRING}`,
      "g",
    ),
  ],
  [
    /\.(rb|sh|bash|zsh|pl|pm|r|R|exs?|jl|nim|ya?ml|toml|cmake|mk|tf|ps1)$|(^|\/)(Makefile|Dockerfile|CMakeLists\.txt)$/,
    new RegExp(`((?<![^\\s])#[^\\n]*)|${STRING}`, "g"),
  ],
  [/\.(lua|sql|hs|elm)$/, new RegExp(`(--[^\\n]*)|${STRING}`, "g")],
  [/\.(html?|xml)$/, /(<!--[\s\S]*?-->)/g],
  [/\.css$/, new RegExp(`(${BLOCK})|${STRING}`, "g")],
  [
    /\.([ch](pp|xx|c|h)?|[cm]?[jt]sx?|java|kts?|scala|groovy|go|rs|cs|swift|dart|php|mm?|scss|less|vue|svelte|zig|sol|proto)$/,
    new RegExp(`((?<![:\\\\])//[^\\n]*|(?<![\\w/\\\\*])${BLOCK})|\`(?:[^\`\\\\]|\\\\[\\s\\S])*\`|${STRING}`, "g"),
  ],
];

/**
 * Each line of a file without what is cosmetic: comments, docstrings, spacing and the choice of quotes.
 * A line that says nothing is empty. The first line is at index 1.
 */
export function essenceOf(path: string, text: string): string[] {
  const comments = COMMENTS.find(([ending]) => ending.test(path))?.[1];
  const bare = comments
    ? text.replace(comments, (all, comment?: string) => comment?.replace(/[^\n]/g, "") ?? all)
    : text;
  const tighten = (line: string) =>
    line.replace(new RegExp(`(${STRING})|\\s+`, "g"), (_all, string?: string) =>
      string ? `"${string.slice(1, -1)}"` : "",
    );
  return ["", ...bare.split("\n").map((line) => (line.length > LONGEST_LINE ? line : tighten(line)))];
}

const LONGEST_LINE = 2000;

/** What stays the same when a formatter wraps these lines in another way. */
export function unwrapped(essence: string[]): string {
  return essence
    .join("")
    .replace(/,(?=[)\]}])|[;\\]|,$/g, "")
    .replace(/(?<==|return)\((.*)\)$/, "$1")
    .replaceAll('""', "");
}
