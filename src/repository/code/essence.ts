const PROSE =
  /\.(md|mdx|markdown|rst|txt|adoc|asciidoc|org|tex|rdoc|pod|man|[1-9]|po|pot|svg|ipynb)$|^((packages|apps)\/[^/]+\/)?(docs?|documentation)\/|(^|\/)(readme|change(s|log)|news|history|authors|contributors|licen[cs]e|copying|notice|todo)$/i;
const MADE =
  /(^|\/)node_modules\/|^((packages|apps)\/[^/]+\/)?(vendor|third[-_]party|dist)\/|\.(lock|sum|(js|css)\.map|min\.(js|css)|pb\.go)$|_pb2\.py$|[-.]lock\.(json|ya?ml)$/;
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

const STRING_OR_SPACE = new RegExp(`(${STRING}|\`[^\`]*\`)|\\s+`, "g");
/** Elsewhere, as in a shell, the two sorts mean different things. */
const ONE_SORT_OF_QUOTE = /\.(pyi?|[cm]?[jt]sx?|vue|svelte|css|scss|lua)$/;
const LONGEST_LINE = 2000;

/**
 * Each line of a file without what is cosmetic: comments, docstrings, spacing and the choice of quotes.
 * A line that says nothing is empty. The first line is at index 1.
 */
export function essenceOf(path: string, text: string): string[] {
  const comments = COMMENTS.find(([ending]) => ending.test(path))?.[1];
  const bare = comments
    ? text.replace(comments, (all, comment?: string) => comment?.replace(/[^\n]/g, "") ?? all)
    : text;
  const requoted = (string: string) =>
    ONE_SORT_OF_QUOTE.test(path) && !string.startsWith("`") ? `"${string.slice(1, -1)}"` : string;
  const tighten = (line: string) =>
    line.replace(STRING_OR_SPACE, (_all, string?: string) => (string ? requoted(string) : ""));
  return ["", ...bare.split("\n").map((line) => (line.length > LONGEST_LINE ? line : tighten(line)))];
}

/** What stays the same when a formatter wraps these lines in another way. It differs only in how lines end. */
export function unwrapped(essence: string[]): string {
  const lines = essence.filter(Boolean);
  return lines
    .map((line, index) => {
      const next = lines[index + 1] ?? ")";
      if (line.endsWith('"') && next.startsWith('"')) return `${line}\0`;
      const isSpare =
        line.endsWith("\\") || (line.endsWith(",") && /^[)\]}]/.test(next)) || /^(?!(if|for|while)\().*;$/.test(line);
      return isSpare ? line.slice(0, -1) : line;
    })
    .join("")
    .replaceAll('"\0"', "")
    .replace(/(?<==|return)\((.*[^,])\)$/, "$1");
}
