import {
  type ConfigTable,
  listAt,
  readToml,
  tableAt,
  textAt,
  textsAt,
  valueAt,
} from "../../project-files/config-files.ts";
import { lockedVersions } from "./locks.ts";
import { type PythonProject, readProject } from "./project.ts";
import { normalName, poetrySpecifier } from "./requirement.ts";
import { addFile, addLines, noRequirements, type Requirements } from "./requirements-file.ts";
import { uvWorkspaceOf } from "./siblings.ts";
import { readTox } from "./tox.ts";

const TEST_NAME = /^(unit-?)?test(s|ing)?$/;
const DEV_NAME = /^(dev|devel|develop|development|ci|all|full)$/;

/** Options in pytest's configuration that only a plugin knows. */
const PLUGINS: [RegExp, string][] = [
  [/--cov\b/, "pytest-cov"],
  [/addopts[^[]*(\s|["'])(-n|--numprocesses)\b/, "pytest-xdist"],
  [/\basyncio_mode\s*=/, "pytest-asyncio"],
  [/--timeout\b/, "pytest-timeout"],
  [/--reruns\b/, "pytest-rerunfailures"],
  [/--benchmark-/, "pytest-benchmark"],
  [/\bDJANGO_SETTINGS_MODULE\s*=/, "pytest-django"],
];

/**
 * What the tests need installed. Lists that are named for tests are preferred. Those for development are larger and
 * break more often, so they count only if there are no others, or if `broad` is set.
 */
export async function requirementsForTests(project: PythonProject, broad: boolean): Promise<Requirements> {
  const { tree, pyproject } = project;
  const wanted = noRequirements();
  const tox = await readTox(project);
  await addLines(wanted, tree, tox.deps);
  wanted.extras.push(...tox.extras.map(normalName));
  wanted.requirements.push(...tox.groups.flatMap((name) => dependencyGroup(pyproject, name)));
  await addNamedLists(wanted, project, TEST_NAME);
  if (broad || wanted.requirements.length + wanted.extras.length === 0) await addNamedLists(wanted, project, DEV_NAME);
  const workspace = uvWorkspaceOf(tree);
  const root = workspace !== tree && workspace && (await readProject(workspace));
  const isMember = root && valueAt(root.pyproject, "tool", "uv", "workspace") !== undefined;
  // The members of a workspace usually leave the test tools to its root.
  if (isMember && (broad || wanted.requirements.length + wanted.extras.length === 0)) {
    const shared = noRequirements();
    await addNamedLists(shared, root, TEST_NAME);
    if (broad || shared.requirements.length === 0) await addNamedLists(shared, root, DEV_NAME);
    wanted.requirements.push(...shared.requirements);
  }
  wanted.indexOptions.push(...indexesOf(isMember ? root.pyproject : pyproject));
  // Extras that a setup script computes are known only once it has run.
  wanted.extras.push("test", "tests", "testing", ...(broad ? ["dev", "all"] : []));

  for (const path of ["requirements.txt", "requirements/base.txt"]) await addFile(wanted, tree, path);
  wanted.requirements.push(
    ...declaredInPyproject(pyproject),
    ...poetryStyle(tableAt(readToml(await tree.text("Pipfile")), "packages")),
  );

  const files = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"];
  const configs = (await Promise.all(files.map((file) => tree.text(file)))).join("\n");
  const pytestSections = configs.match(/^\[(tool[.:])?pytest\b[\s\S]*?(?=^\[|(?![\s\S]))/gm)?.join("\n") ?? "";
  wanted.requirements.push(
    "pytest",
    ...PLUGINS.flatMap(([option, plugin]) => (option.test(pytestSections) ? [plugin] : [])),
  );
  wanted.constraints.push(...(await lockedVersions(isMember ? root.tree : tree)));
  return wanted;
}

/** What the project's own code needs, as far as that is known without running a setup script. */
export function runtimeRequirements(project: PythonProject): string[] {
  return [...declaredInPyproject(project.pyproject), ...setuptoolsList(project, "install_requires")];
}

/** The extra registries in uv's settings. An `explicit` one serves only named packages, and is left out. */
function indexesOf(pyproject: ConfigTable): string[] {
  const indexes = listAt(pyproject, "tool", "uv", "index").filter((index) => !valueAt(index, "explicit"));
  return indexes.flatMap((index) => textsAt(index, "url").map((url) => `--extra-index-url ${url}`));
}

function declaredInPyproject(pyproject: ConfigTable): string[] {
  return [
    ...textsAt(pyproject, "project", "dependencies"),
    ...poetryStyle(tableAt(pyproject, "tool", "poetry", "dependencies")),
  ];
}

/** A list in `setup.cfg`, or a literal one in `setup.py`. */
function setuptoolsList({ setupCfg, setupPy }: PythonProject, name: string): string[] {
  const list = new RegExp(`${name}\\s*=\\s*\\[((?:[^\\]"']|"[^"]*"|'[^']*')*)\\]`);
  const literal = list.exec(setupPy.replace(/(^|\s)#.*/g, ""))?.[1] ?? "";
  const inScript = [...literal.matchAll(/(["'])(.+?)\1/g)].map(([, , line = ""]) => line);
  return [...(setupCfg.options?.[name]?.split("\n") ?? []), ...inScript].filter(
    (line) => /^\w/.test(line) && !line.startsWith("file:"),
  );
}

async function addNamedLists(wanted: Requirements, project: PythonProject, pattern: RegExp): Promise<void> {
  const { tree, pyproject, setupCfg, setupPy } = project;
  const matching = (table: ConfigTable) => Object.keys(table).filter((name) => pattern.test(normalName(name)));
  const tool = (...path: string[]) => tableAt(pyproject, "tool", ...path);

  const extrasInScript = /extras_require/i.test(setupPy) ? [...setupPy.matchAll(/["']([\w-]+)["']\]?\s*[:=]/g)] : [];
  const extras = {
    ...tableAt(pyproject, "project", "optional-dependencies"),
    ...setupCfg["options.extras_require"],
    ...Object.fromEntries(extrasInScript.map(([, name]) => [name, true])),
  };
  wanted.extras.push(...matching(extras).map(normalName));
  wanted.requirements.push(
    ...matching(tableAt(pyproject, "dependency-groups")).flatMap((name) => dependencyGroup(pyproject, name)),
    ...matching(tool("poetry", "group")).flatMap((name) => poetryStyle(tool("poetry", "group", name, "dependencies"))),
    ...matching(tool("pdm", "dev-dependencies")).flatMap((name) => textsAt(tool("pdm", "dev-dependencies"), name)),
  );
  for (const path of tree.paths) {
    if (pattern.test(purposeOf(path))) await addFile(wanted, tree, path);
  }
  if (pattern === TEST_NAME) {
    await addLines(wanted, tree, setuptoolsList(project, "tests_require").join("\n"));
  } else {
    wanted.requirements.push(
      ...poetryStyle(tool("poetry", "dev-dependencies")),
      ...textsAt(tool("uv"), "dev-dependencies"),
      ...textsAt(tool("rye"), "dev-dependencies"),
      ...textsAt(tool("hatch"), "envs", "default", "dependencies"),
      ...poetryStyle(tableAt(readToml(await tree.text("Pipfile")), "dev-packages")),
    );
  }
}

/** `test` for `requirements/test.txt`, `requirements-test.txt`, `test_requirements.txt` and `test/requirements.txt`. */
function purposeOf(path: string): string {
  const match = /^(?:requirements[-_./](\w+)|(?:requirements\/)?(\w+)[-_./]requirements)\.(?:txt|pip)$/.exec(path);
  return match?.[1] ?? match?.[2] ?? "";
}

function dependencyGroup(pyproject: ConfigTable, name: string, includedBy: string[] = []): string[] {
  if (includedBy.includes(name)) return [];
  return listAt(pyproject, "dependency-groups", name).flatMap((item) =>
    typeof item === "string"
      ? [item]
      : dependencyGroup(pyproject, textAt(item, "include-group") ?? "", [...includedBy, name]),
  );
}

/** A table of names and constraints, as Poetry and Pipenv write it. */
function poetryStyle(table: ConfigTable): string[] {
  return Object.entries(table).flatMap(([name, entry]) => {
    if (name === "python" || valueAt(entry, "optional") || valueAt(entry, "git")) return [];
    if (valueAt(entry, "path")) return [`${name} @ file:${textAt(entry, "path")}`];
    const extras = textsAt(entry, "extras");
    const version = poetrySpecifier(typeof entry === "string" ? entry : (textAt(entry, "version") ?? ""));
    const pythons = poetrySpecifier(textAt(entry, "python") ?? "").matchAll(/([<>=!~]+)([^,]+)/g);
    const markers = [
      ...textsAt(entry, "markers"),
      ...[...pythons].map(([, operator, line]) => `python_version ${operator} "${line}"`),
    ];
    const marker = markers.length > 0 ? ` ; ${markers.map((condition) => `(${condition})`).join(" and ")}` : "";
    return [`${name}${extras.length > 0 ? `[${extras}]` : ""}${version}${marker}`];
  });
}
