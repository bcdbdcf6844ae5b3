import { shellWord } from "../../common/shell-word.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import type { InstanceRow } from "./row.ts";
import {
  commandFromIds,
  listedFilesOf,
  pytestFilesOf,
  pytestParserOf,
  pytestTargets,
  unittestModulesOf,
} from "./test-command.ts";

/** Each official repository, by the parser that version 5 of the sets names for it. Older copies lack that column. */
const REPOSITORIES: Record<string, string> = {
  astroid: "pylint-dev/astroid",
  astropy: "astropy/astropy",
  django: "django/django",
  flask: "pallets/flask",
  marshmallow: "marshmallow-code/marshmallow",
  matplotlib: "matplotlib/matplotlib",
  pvlib: "pvlib/pvlib-python",
  pydicom: "pydicom/pydicom",
  pylint: "pylint-dev/pylint",
  pytest: "pytest-dev/pytest",
  pyvista: "pyvista/pyvista",
  requests: "psf/requests",
  scikit: "scikit-learn/scikit-learn",
  seaborn: "mwaskom/seaborn",
  sphinx: "sphinx-doc/sphinx",
  sqlfluff: "sqlfluff/sqlfluff",
  sympy: "sympy/sympy",
  xarray: "pydata/xarray",
};

/** The same for Multilingual, whose commands differ from one instance to the next. */
const MULTILINGUAL: Record<string, string> = {
  gotest: "caddyserver/caddy gin-gonic/gin gohugoio/hugo hashicorp/terraform prometheus/prometheus",
  cargo: "astral-sh/ruff burntsushi/ripgrep nushell/nushell sharkdp/bat tokio-rs/axum tokio-rs/tokio uutils/coreutils",
  maven: "apache/druid google/gson javaparser/javaparser",
  gradle_custom: "apache/lucene reactivex/rxjava",
  ant: "projectlombok/lombok",
  jest: "babel/babel facebook/docusaurus",
  tap: "axios/axios mrdoob/three.js",
  karma: "preactjs/preact",
  vitest: "vuejs/core",
  immutable_js: "immutable-js/immutable-js",
};

/** By the parser, and by the version where that matters. */
const COMMANDS: Record<string, string> = {
  "astropy 1.3": "pytest -rA -vv -o console_output_style=classic --tb=no",
  "django 1.9": "./tests/runtests.py --verbosity 2",
  django: "./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1",
  seaborn: "pytest --no-header -rA",
  sphinx: "tox --current-env -epy39 -v --",
  sympy: "PYTHONWARNINGS='ignore::UserWarning,ignore::SyntaxWarning' bin/test -C --verbose",
};

const PYTEST = "pytest -rA";
const DATA_FILE = /(\.(json|png|txt|md|jpe?g|pkl|ya?ml|toml)|csv)$/;

/** The files of a test patch that the official scripts hand to the runner. */
export function testFilesOf(testPatch: string): string[] {
  return parseDiff(testPatch).flatMap(({ path }) => (DATA_FILE.test(path) ? [] : path));
}

/** The name after `parse_log_`, for a repository of the official sets. */
function officialParserOf(repository: string): string | undefined {
  const parsers = [...Object.entries(REPOSITORIES), ...Object.entries(MULTILINGUAL)];
  return parsers.find(([, repositories]) => repositories.split(" ").includes(repository.toLowerCase()))?.[0];
}

/** The parser and the test command for a row without those columns. */
export function fallbackFor(row: InstanceRow): { parser: string; command?: string } {
  const official = officialParserOf(row.repo);
  const name = row.log_parser?.replace(/^parse_log_/, "") || official;
  const files = testFilesOf(row.test_patch ?? "");
  const inferred = commandFromIds(row);
  if (!name) {
    if (inferred && listedFilesOf(row).length === 0) return inferred;
    if (!inferred && !files.some((path) => path.endsWith(".py"))) return { parser: "unknown" };
    return { parser: pytestParserOf(row), command: withTargets(PYTEST, pytestTargets(row, files)) };
  }
  const parser = `parse_log_${name}`;
  if (!Object.hasOwn(REPOSITORIES, name.replace(/_(v2|options)$/, "")))
    return inferred?.parser === parser ? inferred : { parser };
  const command = COMMANDS[`${name} ${row.version}`] ?? COMMANDS[name] ?? PYTEST;
  if (name === "django") {
    const asModule = (path: string) => path.replace(/^tests\/|\.py$/g, "").replaceAll("/", ".");
    return { parser, command: withTargets(command, row.test_patch ? files.map(asModule) : unittestModulesOf(row)) };
  }
  // The official scripts hand over every file of the test patch, and the whole suite runs if it has only data.
  const runsTargets = files.length === 0 || pytestFilesOf(row.FAIL_TO_PASS).every((path) => files.includes(path));
  const isAsOfficial = official !== undefined && Boolean(row.test_patch) && runsTargets;
  return { parser, command: withTargets(command, isAsOfficial ? files : pytestTargets(row, files)) };
}

export function withTargets(command: string, targets: string[]): string {
  return [command, ...targets.map(shellWord)].join(" ");
}
