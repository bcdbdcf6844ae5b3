/** A small library of text helpers, commit by commit. It has no dependencies, so it runs offline. */

const tests = (module: string, names: string, cases: [title: string, check: string][]) =>
  [
    'import assert from "node:assert/strict";',
    'import { test } from "node:test";',
    `import { ${names} } from "../src/${module}.js";`,
    ...cases.map(([title, check]) => `\ntest("${title}", () => {\n  ${check};\n});`),
    "",
  ].join("\n");

const slug = (steps: string) => `export function slug(text) {\n  return text${steps};\n}\n`;
const SPACES = '.toLowerCase().replace(/[^a-z0-9]+/g, "-")';
const TRIMMED = `${SPACES}.replace(/^-|-$/g, "")`;

const slugCases: [string, string][] = [
  ["joins words with dashes", 'assert.equal(slug("Hello World"), "hello-world")'],
  ["has no dash at either end", 'assert.equal(slug(" Hello, World! "), "hello-world")'],
  ["keeps accented letters as plain ones", 'assert.equal(slug("Crème brûlée"), "creme-brulee")'],
];
const truncateCases: [string, string][] = [
  ["leaves short text alone", 'assert.equal(truncate("abc", 5), "abc")'],
  ["counts the ellipsis in the width", 'assert.equal(truncate("abcdefgh", 5), "abcd…")'],
  ["leaves empty text alone", 'assert.equal(truncate("", 5), "")'],
];
const truncate = (kept: string, comment = "") =>
  `${comment}export function truncate(text, width) {\n  return text.length <= width ? text : text.slice(0, ${kept}) + "…";\n}\n`;

const words = (text: string, parts: string) =>
  `export function countWords(input) {\n  const text = ${text};\n\n  return text.${parts}.length;\n}\n`;
const wordCases: [string, string][] = [
  ["counts words", 'assert.equal(countWords("one two"), 2)'],
  ["finds no word in empty text", 'assert.equal(countWords(""), 0)'],
];
const RUNS = "split(/\\s+/).filter(Boolean)";

/** Code with some depth of calls, for questions to be asked about. */
const TEMPLATE = `import { applyFilters } from "./filters.js";

export function render(template, values) {
  return template.replace(/{{(.+?)}}/g, (_, field) => fillField(field, values));
}

function fillField(field, values) {
  const [name, ...filters] = field.split("|").map((part) => part.trim());
  return applyFilters(lookUp(name, values), filters);
}

function lookUp(name, values) {
  if (!(name in values)) throw new ReferenceError(\`No value for \${name}\`);
  return String(values[name]);
}
`;
const FILTERS = `const FILTERS = { upper: (text) => text.toUpperCase(), initials };

export function applyFilters(text, names) {
  return names.reduce((result, name) => findFilter(name)(result), text);
}

function findFilter(name) {
  if (!(name in FILTERS)) throw new RangeError(\`Unknown filter \${name}\`);
  return FILTERS[name];
}

function initials(text) {
  return text.replace(/(\\S)\\S*\\s*/g, "$1.");
}
`;
const templateCases: [string, string][] = [
  ["shortens a name to its initials", 'assert.equal(render("{{ name | initials }}", { name: "New York" }), "N.Y.")'],
  ["refuses a field without a value", 'assert.throws(() => render("Hello {{ name }}", {}))'],
  ["refuses a misspelt filter", 'assert.throws(() => render("{{ name | uper }}", { name: "x" }))'],
];

export const exampleHistory: { message: string; files: Record<string, string> }[] = [
  {
    message: "Start with slug, truncate, countWords and render",
    files: {
      "package.json": `${JSON.stringify({ name: "textkit", version: "1.0.0", type: "module", scripts: { test: "node --test" } }, null, 2)}\n`,
      "src/slug.js": slug(SPACES),
      "src/truncate.js": truncate("width"),
      "test/slug.test.js": tests("slug", "slug", slugCases.slice(0, 1)),
      "test/truncate.test.js": tests("truncate", "truncate", truncateCases.slice(0, 1)),
      "src/words.js": words("input", RUNS),
      "test/words.test.js": tests("words", "countWords", wordCases.slice(0, 1)),
      "src/template.js": TEMPLATE,
      "src/filters.js": FILTERS,
      "test/template.test.js": tests("template", "render", templateCases),
    },
  },
  { message: "Let countWords take numbers", files: { "src/words.js": words("String(input)", RUNS) } },
  { message: "Simplify countWords", files: { "src/words.js": words("String(input)", "trim().split(/\\s+/)") } },
  {
    message: "Fix countWords finding one word in empty text",
    files: {
      "src/words.js": words("String(input)", RUNS),
      "test/words.test.js": tests("words", "countWords", wordCases),
    },
  },
  {
    message: 'Drop dashes from the ends of a slug\n\nslug(" Hello, World! ") gave "-hello-world-".\n\nFixes #3',
    files: { "src/slug.js": slug(TRIMMED), "test/slug.test.js": tests("slug", "slug", slugCases.slice(0, 2)) },
  },
  { message: "Add a README", files: { "README.md": "# textkit\n\nSmall text helpers.\n" } },
  {
    message: "Keep truncated text within its width (#7)\n\nThe ellipsis made the result one character too long.",
    files: {
      "src/truncate.js": truncate("width - 1"),
      "test/truncate.test.js": tests("truncate", "truncate", truncateCases.slice(0, 2)),
    },
  },
  {
    message: "Document truncate, and test it on empty text",
    files: {
      "src/truncate.js": truncate("width - 1", "/** At most `width` characters. */\n"),
      "test/truncate.test.js": tests("truncate", "truncate", truncateCases),
    },
  },
  {
    message:
      'Turn accented letters into plain ones in a slug\n\nThey were taken for punctuation, so "Crème" became "cr-me".\n\nCloses #9',
    files: {
      "src/slug.js": slug(`.normalize("NFD").replace(/\\p{M}/gu, "")${TRIMMED}`),
      "test/slug.test.js": tests("slug", "slug", slugCases),
    },
  },
];
