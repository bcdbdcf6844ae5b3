import { Fault } from "../../../domain/errors.ts";
import { ant, gradle, maven } from "./java.ts";
import { jest, jestJson, karma, tap, vitest } from "./javascript.ts";
import { django, sympy } from "./own-runners.ts";
import { byLine, type Parser } from "./parser.ts";
import { matplotlib, pytest, pytestOptions, pytestV2, seaborn } from "./pytest.ts";

const goTest = byLine(/^--- (?<mark>[A-Z]+): (?<id>.+) \(.+\)$/, { PASS: "PASSED", FAIL: "FAILED", SKIP: "SKIPPED" });
const cargo = byLine(/^test\s+(?<id>\S+)\s+\.{3}\s+(?<mark>\w+)$/, { ok: "PASSED", FAILED: "FAILED" });

/** The two instances that name this parser print in different forms. */
const immutable: Parser = (log, instanceId) => (instanceId.endsWith("-2005") ? jestJson : jest)(log, instanceId);

const withNames = (names: string, parser: Parser) => Object.fromEntries(names.split(" ").map((name) => [name, parser]));

/** By the ecosystem that their projects are installed with, and by the official name after `parse_log_`. */
const PARSERS: Record<string, Record<string, Parser>> = {
  python: {
    ...withNames("pytest astroid flask marshmallow pvlib pyvista sqlfluff xarray", pytest),
    ...withNames("pytest_options pydicom pylint requests", pytestOptions),
    ...withNames("pytest_v2 astropy scikit sphinx", pytestV2),
    django,
    matplotlib,
    seaborn,
    sympy,
  },
  node: { jest, jest_json: jestJson, vitest, tap, karma, immutable_js: immutable },
  go: { gotest: goTest },
  rust: { cargo },
  java: { maven, ant, gradle_custom: gradle },
};

const BY_NAME = new Map(
  Object.entries(PARSERS).flatMap(([ecosystem, own]) =>
    Object.entries(own).map(([name, parse]) => [`parse_log_${name}`, { parse, ecosystem }] as const),
  ),
);

export const PARSER_NAMES: string[] = [...BY_NAME.keys()];

export function parserNamed(name: string): { parse: Parser; ecosystem: string } {
  const found = BY_NAME.get(name as `parse_log_${string}`);
  if (found) return found;
  throw new Fault("unsupported-parser", `Its log parser, ${name}, is not supported.`, { retry: false });
}
