import { shellWord } from "../../core/words.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import type { InstanceRow } from "./row.ts";

/** What the columns of version 5 say for each official repository. Older copies of the sets lack them. */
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

/** Multilingual's. Its commands differ from one instance to the next, so without the columns only logs can be graded. */
const WITHOUT_COMMANDS: Record<string, string> = {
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

const DATA_FILE = /(\.(json|png|txt|md|jpe?g|pkl|ya?ml|toml)|csv)$/;

/** The files of a test patch that the official scripts hand to the runner. */
export function testFilesOf(testPatch: string): string[] {
  return parseDiff(testPatch).flatMap(({ path }) => (DATA_FILE.test(path) ? [] : path));
}

/** The parser and the test command for a row without those columns. */
export function fallbackFor({ repo, version, test_patch, log_parser }: InstanceRow): {
  parser: string;
  command?: string;
} {
  const owns = ([, names]: [string, string]) => names.split(" ").includes(repo.toLowerCase());
  const [other] = Object.entries(WITHOUT_COMMANDS).find(owns) ?? [];
  const files = testFilesOf(test_patch ?? "");
  const usual = other ?? Object.entries(REPOSITORIES).find(owns)?.[0];
  const name =
    log_parser?.replace(/^parse_log_/, "") || (usual ?? (files.some((path) => path.endsWith(".py")) && "pytest"));
  if (!name) return { parser: "unknown" };
  const parser = `parse_log_${name}`;
  if (!Object.hasOwn(REPOSITORIES, name.replace(/_(v2|options)$/, ""))) return { parser };
  const asModule = (path: string) => path.replace(/^tests\/|\.py$/g, "").replaceAll("/", ".");
  const targets = name === "django" ? files.map(asModule) : files;
  const command = COMMANDS[`${name} ${version}`] ?? COMMANDS[name] ?? "pytest -rA";
  return { parser, command: [command, ...targets.map(shellWord)].join(" ") };
}
