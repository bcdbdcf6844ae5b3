import { listAt, parseJson, textAt, valueAt } from "../../common/json.ts";
import type { Finding } from "../../domain/assessment.ts";
import type { Linter } from "./linter.ts";

function findingAt(path: string | undefined, line: unknown, ...words: (string | undefined)[]): Finding {
  const startLine = Number(line) || 0;
  return { path: path ?? null, startLine, endLine: startLine, text: words.filter(Boolean).join(" ") };
}

function readRuff(stdout: string): Finding[] {
  return listAt(parseJson(stdout), "").map((item) =>
    findingAt(textAt(item, "filename"), valueAt(item, "location.row"), textAt(item, "code"), textAt(item, "message")),
  );
}

/** Warnings count only where they alone made the run fail. */
function readEslint(stdout: string): Finding[] {
  const report = parseJson(stdout.slice(stdout.indexOf("[{")));
  const messages = listAt(report, "").flatMap((file) =>
    listAt(file, "messages").map((message) => ({ path: textAt(file, "filePath"), message })),
  );
  const errors = messages.filter(({ message }) => valueAt(message, "severity") === 2);
  return (errors.length > 0 ? errors : messages).map(({ path, message }) =>
    findingAt(path, valueAt(message, "line"), textAt(message, "ruleId"), textAt(message, "message")),
  );
}

const ANNOTATION = /^::error title=([^,]*),file=([^,]*),line=(\d+).*?::(.*)/gm;

function readAnnotations(stdout: string): Finding[] {
  return [...stdout.matchAll(ANNOTATION)].map(([, rule, path, line, text]) => findingAt(path, line, rule, text));
}

const PYTHON = { ecosystem: "python", files: /\.pyi?$/, takes: "files" } as const;
const ONLY_CHECKS = /^(--(check(-only)?|diff|diff-only|quiet|verbose|color)|-q|-v)$/;
const FORMAT_OFF = /#\s*(fmt:\s*(off|skip)|yapf:\s*disable)/;

function pythonFormatter(name: string, more: Partial<Linter> = {}): Linter {
  const start = { name, program: [name], hooks: [name], distribution: { name } };
  return { ...PYTHON, ...start, role: "formatter", dropped: ONLY_CHECKS, ...more };
}

const PYTHON_LINTERS: Linter[] = [
  pythonFormatter("ruff format", {
    program: ["ruff", "format"],
    hooks: ["ruff-format"],
    args: ["--force-exclude"],
    silencer: FORMAT_OFF,
    distribution: { name: "ruff" },
  }),
  {
    ...PYTHON,
    name: "ruff",
    role: "linter",
    program: ["ruff", "check"],
    aliases: [["ruff"]],
    hooks: ["ruff", "ruff-check", "ruff-action"],
    args: ["--no-fix", "--force-exclude"],
    variables: { RUFF_OUTPUT_FORMAT: "json", RUFF_FORMAT: "json" },
    dropped: /^--(fix|fix-only|no-fix|diff|show-fixes|unsafe-fixes|force-exclude|exit-non-zero-on-fix|statistics)$/,
    read: readRuff,
    silencer: /#\s*((ruff|flake8):\s*)?noqa\b|#\s*ruff:\s*(disable|ignore)/i,
    distribution: { name: "ruff" },
  },
  {
    ...PYTHON,
    name: "flake8",
    role: "linter",
    program: ["flake8"],
    hooks: ["flake8"],
    args: ["--format=default", "--jobs=1"],
    dropped: /^--(count|statistics|show-source)$/,
    silencer: /#\s*(flake8:\s*)?noqa\b/i,
    distribution: { name: "flake8", plugins: /flake8-[\w-]+|pep8-naming/ },
  },
  ...["pycodestyle", "pyflakes"].map(
    (name): Linter => ({ ...PYTHON, name, role: "linter", program: [name], hooks: [name], distribution: { name } }),
  ),
  {
    ...PYTHON,
    name: "pylint",
    role: "linter",
    program: ["pylint"],
    hooks: ["pylint"],
    args: ["--output-format=text", "--msg-template={path}:{line}: {symbol} {msg}", "--jobs=1"],
    ignored: /^import-error /,
    silencer: /#\s*pylint:\s*(disable|skip-file)/,
    distribution: { name: "pylint", plugins: /pylint[-_][\w-]+/ },
  },
  pythonFormatter("black", { hooks: ["black", "black-jupyter"], silencer: FORMAT_OFF }),
  pythonFormatter("isort", {
    args: ["--filter-files"],
    dropped: /^(--(check(-only)?|diff|df|recursive)|-c|-rc|-df)$/,
    silencer: /#\s*isort:\s*(skip|off)/,
  }),
  pythonFormatter("pyupgrade"),
  pythonFormatter("reorder-python-imports", { silencer: /#\s*noreorder/ }),
  {
    ...PYTHON,
    name: "mypy",
    role: "type checker",
    program: ["mypy"],
    hooks: ["mypy"],
    takes: "project",
    args: ["--no-pretty", "--no-color-output"],
    dropped: /^--(install-types|non-interactive)$/,
    breakdowns: [2],
    ignored: /^note: |Cannot find implementation or library stub|Library stubs not installed|Skipping analyzing/,
    silencer: /#\s*(type:\s*ignore|mypy:\s*(ignore-errors|disable-error-code|allow-|no-))/,
    distribution: { name: "mypy", plugins: /types-[\w-]+|[a-z][\w-]*-stubs/ },
  },
  {
    ...PYTHON,
    name: "pyright",
    role: "type checker",
    program: ["pyright"],
    hooks: ["pyright", "pyright-action"],
    takes: "project",
    variables: { PYRIGHT_PYTHON_IGNORE_WARNINGS: "1" },
    ignored: /^(warning|information): |could not be resolved/,
    silencer: /#\s*(type:\s*ignore|pyright:\s*(ignore|basic|report\w+\s*=\s*false))/,
    distribution: { name: "pyright" },
  },
];

const NODE = { ecosystem: "node", files: /\.([cm]?[jt]sx?|vue|svelte)$/, takes: "files", role: "linter" } as const;
const ESLINT_OFF = /(\/\/|\/\*)\s*eslint-disable|\/\*\s*eslint\s+[\w@/-]+\s*:\s*["']?(off|0)/;
const FIXES = /^--(fix|cache|write|apply|apply-unsafe|unsafe|staged|changed|verbose)$/;

function nodeLinter(name: string, more: Partial<Linter> = {}): Linter {
  return { ...NODE, name, program: [name], hooks: [name], dropped: FIXES, silencer: ESLINT_OFF, ...more };
}

const BIOME = {
  files: /\.([cm]?[jt]sx?|jsonc?|css)$/,
  args: ["--reporter=github", "--no-errors-on-unmatched", "--max-diagnostics=1000"],
  read: readAnnotations,
  silencer: /(\/\/|\/\*)\s*biome-ignore/,
};

const NODE_LINTERS: Linter[] = [
  nodeLinter("eslint", { args: ["--format=json"], read: readEslint, ignored: /^File ignored/ }),
  nodeLinter("xo", { args: ["--reporter=json"], read: readEslint }),
  ...["standard", "semistandard"].map((name) => nodeLinter(name, { files: /\.[cm]?jsx?$/ })),
  nodeLinter("ts-standard"),
  nodeLinter("oxlint", { args: ["--format=unix"], silencer: /(\/\/|\/\*)\s*(es|ox)lint-disable/ }),
  nodeLinter("jshint", { files: /\.js$/, args: ["--reporter=unix"], silencer: /(\/\/|\/\*)\s*jshint\s+(ignore|-W)/ }),
  nodeLinter("biome", { ...BIOME, program: ["biome", "check"], aliases: [["biome", "ci"]], hooks: ["biome-check"] }),
  nodeLinter("biome lint", { ...BIOME, program: ["biome", "lint"], hooks: ["biome-lint"] }),
  nodeLinter("biome format", {
    role: "formatter",
    files: BIOME.files,
    program: ["biome", "format"],
    hooks: ["biome-format"],
    args: ["--write", "--no-errors-on-unmatched"],
    silencer: BIOME.silencer,
  }),
  nodeLinter("prettier", {
    role: "formatter",
    files: /\.([cm]?[jt]sx?|vue|json|s?css|less|html|md|ya?ml)$/,
    args: ["--write"],
    dropped: /^(--(check|list-different|write|cache)|-[clw])$/,
    silencer: /(\/\/|\/\*|<!--)\s*prettier-ignore/,
  }),
  nodeLinter("tsc", {
    role: "type checker",
    takes: "project",
    args: ["--pretty", "false"],
    dropped: /^--pretty$/,
    silencer: /(\/\/|\/\*)\s*@ts-(ignore|nocheck|expect-error)/,
  }),
];

const GO = { ecosystem: "go", files: /\.go$/ } as const;

function goFormatter(name: string, more: Partial<Linter> = {}): Linter {
  const run = { program: [name], hooks: [name], args: ["-w"], dropped: /^-[ldew]$/ };
  return { ...GO, ...run, name, role: "formatter", takes: "files", ...more };
}

/** `./...` leaves out these folders, whose code may be broken on purpose. */
const IN_GO_PACKAGE = /^(?!(.*\/)?(testdata|vendor|[_.][^/]*)\/).*\.go$/;

function goLinter(name: string, more: Partial<Linter> = {}): Linter {
  return { ...GO, files: IN_GO_PACKAGE, name, role: "linter", takes: "folders", program: name.split(" "), ...more };
}

const GO_LINTERS: Linter[] = [
  goFormatter("gofmt", { aliases: [["go", "fmt"]], hooks: ["gofmt", "go-fmt"] }),
  goFormatter("gofumpt"),
  goFormatter("goimports", { hooks: ["goimports", "go-imports"] }),
  goLinter("go vet", { hooks: ["go-vet"] }),
  goLinter("staticcheck", { hooks: ["staticcheck-action"], silencer: /\/\/\s*lint:(file-)?ignore/ }),
  goLinter("golangci-lint", {
    program: ["golangci-lint", "run"],
    hooks: ["golangci-lint", "golangci-lint-full", "golangci-lint-action"],
    dropped: /^--fix$/,
    silencer: /\/\/\s*(nolint\b|#nosec|revive:disable)/,
  }),
];

const RUST = { ecosystem: "rust", files: /\.rs$/, takes: "project" } as const;

const RUST_LINTERS: Linter[] = [
  {
    ...RUST,
    name: "rustfmt",
    role: "formatter",
    program: ["cargo", "fmt"],
    dropped: /^--check$/,
    silencer: /#!?\[rustfmt::skip/,
  },
  {
    ...RUST,
    name: "clippy",
    role: "linter",
    program: ["cargo", "clippy", "--message-format=short"],
    aliases: [["cargo", "clippy"]],
    dropped: /^--fix$/,
    silencer: /#!?\[allow\(/,
  },
];

/** Where the words of one start those of another, the longer comes first. */
export const LINTERS: Linter[] = [...PYTHON_LINTERS, ...NODE_LINTERS, ...GO_LINTERS, ...RUST_LINTERS];
