import { anyOf } from "../../common/patterns.ts";

const PROSE_EXTENSION = /\.(md|mdx|markdown|rst|txt|adoc|asciidoc|org|tex|rdoc|pod|man|[1-9]|po|pot|svg|ipynb)$/;
const DOCS_FOLDER = /^((packages|apps)\/[^/]+\/)?(docs?|documentation)\//;
const PROSE_NAME = /(^|\/)(readme|change(s|log)|news|history|authors|contributors|licen[cs]e|copying|notice|todo)$/;
const PROSE = anyOf([PROSE_EXTENSION, DOCS_FOLDER, PROSE_NAME], "i");

const COPIED_FOLDER = /(^|\/)node_modules\/|^((packages|apps)\/[^/]+\/)?(vendor|third[-_]party|dist)\//;
const GENERATED_FILE = /\.(lock|sum|(js|css)\.map|min\.(js|css)|pb\.go)$|_pb2\.py$|[-.]lock\.(json|ya?ml)$/;
const GENERATED = anyOf([COPIED_FOLDER, GENERATED_FILE]);

const HOUSEKEEPING = /(^|\/)\.[^/]+(\/|$)|(^|\/)(requirements[^/]*\/|tox\.ini$|MANIFEST\.in$)/;
const DATA = /\.(json|ya?ml|toml|ini|cfg|xml|csv|in|properties)$/;

/** Whether a file is generated, as a lock file is, or vendored. */
export function isGeneratedOrVendored(path: string): boolean {
  return GENERATED.test(path);
}

/** Whether a file can affect what the project does. Prose, generated files and housekeeping cannot. */
export function affectsBehaviour(path: string): boolean {
  return path.endsWith("CMakeLists.txt") || !(PROSE.test(path) || GENERATED.test(path) || HOUSEKEEPING.test(path));
}

/** Like `bearsOnBehaviour`, but also false for manifests and data. */
export function isCode(path: string): boolean {
  return affectsBehaviour(path) && !DATA.test(path);
}

const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/.source;
const BLOCK = /\/\*[\s\S]*?(?:\*\/|$)/.source;
const TRIPLE = /"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}/.source;

const HASH_COMMENT_EXTENSION = /\.(rb|sh|bash|zsh|pl|pm|r|R|exs?|jl|nim|ya?ml|toml|cmake|mk|tf|ps1)$/;
const BUILD_SCRIPT = /(^|\/)(Makefile|Dockerfile|CMakeLists\.txt)$/;
const COMPILED_EXTENSION = /\.([ch](pp|xx|c|h)?|java|kts?|scala|groovy|go|rs|cs|swift|dart|mm?|zig|sol|proto)$/;
const WEB_EXTENSION = /\.([cm]?[jt]sx?|php|scss|less|vue|svelte)$/;

/** In each pattern the first group is a comment. The rest are strings, which may hold what looks like one. */
const COMMENTS: [RegExp, RegExp][] = [
  [
    /\.(pyi?|pyx|bzl)$/,
    new RegExp(
      `(#[^\\n]*|(?<=(?:^|[^(,=+\\\\[\\s]\\s*\\n|^\\s*\\n)[ \\t]*)[rRuU]?(?:${TRIPLE}))|${TRIPLE}|${STRING}`,
      "g",
    ),
  ],
  [anyOf([HASH_COMMENT_EXTENSION, BUILD_SCRIPT]), new RegExp(`((?<![^\\s])#[^\\n]*)|${STRING}`, "g")],
  [/\.(lua|sql|hs|elm)$/, new RegExp(`(--[^\\n]*)|${STRING}`, "g")],
  [/\.(html?|xml)$/, /(<!--[\s\S]*?-->)/g],
  [/\.css$/, new RegExp(`(${BLOCK})|${STRING}`, "g")],
  [
    anyOf([COMPILED_EXTENSION, WEB_EXTENSION]),
    new RegExp(`((?<![:\\\\])//[^\\n]*|(?<![\\w/\\\\*])${BLOCK})|\`(?:[^\`\\\\]|\\\\[\\s\\S])*\`|${STRING}`, "g"),
  ],
];

const STRING_OR_SPACE = new RegExp(`(${STRING}|\`[^\`]*\`)|\\s+`, "g");
/** Elsewhere, as in a shell, single and double quotes mean different things. */
const QUOTES_ARE_EQUIVALENT = /\.(pyi?|[cm]?[jt]sx?|vue|svelte|css|scss|lua)$/;
const LONGEST_LINE = 2000;

/**
 * Each line of a file without what is cosmetic: comments, docstrings, spacing and the choice of quotes.
 * A line that says nothing is empty. The first line is at index 1.
 */
export function normalizedLines(path: string, text: string): string[] {
  const comments = COMMENTS.find(([ending]) => ending.test(path))?.[1];
  const bare = comments
    ? text.replace(comments, (all, comment?: string) => comment?.replace(/[^\n]/g, "") ?? all)
    : text;
  const requoted = (string: string) =>
    QUOTES_ARE_EQUIVALENT.test(path) && !string.startsWith("`") ? `"${string.slice(1, -1)}"` : string;
  const tighten = (line: string) =>
    line.replace(STRING_OR_SPACE, (_all, string?: string) => (string ? requoted(string) : ""));
  return ["", ...bare.split("\n").map((line) => (line.length > LONGEST_LINE ? line : tighten(line)))];
}

/** Joins lines into a text that stays the same when a formatter wraps them differently. */
export function unwrapped(essence: string[]): string {
  const lines = essence.filter(Boolean);
  return lines
    .map((line, index) => {
      const next = lines[index + 1] ?? ")";
      if (line.endsWith('"') && next.startsWith('"')) return `${line}\0`;
      const endsWithOptionalMark =
        line.endsWith("\\") || (line.endsWith(",") && /^[)\]}]/.test(next)) || /^(?!(if|for|while)\().*;$/.test(line);
      return endsWithOptionalMark ? line.slice(0, -1) : line;
    })
    .join("")
    .replaceAll('"\0"', "")
    .replace(/(?<==|return)\((.*[^,])\)$/, "$1");
}
