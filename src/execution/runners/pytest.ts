import { posix } from "node:path";
import { literalGlob } from "../../common/globs.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { type ConfigTable, readIni, readToml, tableAt, textsAt } from "../project-files/config-files.ts";
import { iniSection, tomlTool } from "../project-files/config-sections.ts";
import { provideAssets } from "../workspace/assets.ts";
import { commandKey } from "./further-commands.ts";
import { pytestCommands } from "./pytest-commands.ts";
import type { Detection, Runner } from "./runner.ts";
import { filesOfRunner } from "./select-files.ts";

/** The files that Python or pytest loads automatically. */
const HOOKS = ["conftest.py", "{,.}pytest.{ini,toml}", "{site,user}customize{,.*}", "*.{dist,egg}-info", "__pycache__"];
export const pytestHooks = HOOKS.map((name) => `**/${name}`);
/** Files in which only one section is pytest's. */
const SHARED_FILE = /^(pyproject\.toml|tox\.ini|setup\.cfg)$/;
const DEFAULT_SKIPPED_FOLDERS = [".*", "*.egg", "build", "dist", "node_modules", "venv"];

export const pytest: Runner = {
  name: "pytest",
  ecosystem: "python",
  sections: [
    tomlTool("pyproject.toml", "pytest"),
    iniSection("tox.ini", "pytest"),
    iniSection("setup.cfg", "tool:pytest"),
  ],

  async detect(tree, testFiles) {
    const config = await readConfig(tree);
    const words = (key: string) => textsAt(config, key).flatMap((value) => value.trim().split(/\s+/));
    // Without a configuration, the names that unittest and Django discover count too.
    const names = words("python_files").length > 0 ? words("python_files") : ["test*.py", "*_test.py"];
    const patterns = names.map((name) => `**/${name}`);
    const roots = words("testpaths").map((root) => posix.normalize(root).replace(/\/$/, ""));
    const isInside = (file: string) => roots.some((root) => file === root || file.startsWith(`${root}/`));
    // A pattern with a folder in it is matched against the whole path, and may name the root itself.
    const under = (root: string) => names.map((name) => (name.includes("/") ? `**/${name}` : `${root}/**/${name}`));
    const include = testFiles.some(isInside)
      ? [...new Set(roots.flatMap((root) => (root.endsWith(".py") ? [root] : under(root))))]
      : patterns;
    const addopts = textsAt(config, "addopts").join(" ");
    const ignored = [...addopts.matchAll(/--ignore(?:-glob)?[= ](\S+)/g)];
    const folders = words("norecursedirs").length > 0 ? words("norecursedirs") : DEFAULT_SKIPPED_FOLDERS;
    const manifests = await Promise.all(["pyproject.toml", "setup.py", "setup.cfg"].map((file) => tree.text(file)));
    const invocation: Detection["invocation"] = {
      runner: "pytest",
      program: ["python"],
      args: [],
      variables: manifests.some((text) => text.includes("pytest11")) ? { REPOTRIAL_OWN_PLUGINS: "1" } : {},
      include,
      exclude: [...folders.map((folder) => `**/${folder}/**`), ...ignored.map(([, path = ""]) => path)],
      hooks: pytestHooks,
    };
    const selectsByDefault = words("addopts").some((word) => /^(-[km]|--ignore|--deselect)/.test(word));
    const commands = await pytestCommands(tree, selectsByDefault);
    const scripted = commands.map(({ variables, pythonFlags, options, paths }) => ({
      ...invocation,
      program: ["python", ...pythonFlags],
      args: options,
      variables: { ...invocation.variables, ...variables },
      include:
        paths.length > 0 && !paths.includes(".")
          ? paths.flatMap((path) => (path.endsWith(".py") ? literalGlob(path) : under(literalGlob(path))))
          : include,
      hooks: [...pytestHooks, ...options.filter((word) => tree.has(word) && !SHARED_FILE.test(word)).map(literalGlob)],
    }));
    // Of several commands, the first takes the place of the plain run if it has the same files.
    const isSeveral = new Set(scripted.map(commandKey)).size > 1;
    const isReplaced = isSeveral && scripted.every((command) => commandKey(command) !== commandKey(invocation));
    const tests = filesOfRunner({ ...invocation, folder: "" }, tree.paths);
    const [first] = scripted;
    const hasAll = first && filesOfRunner({ ...first, folder: "" }, tests).length === tests.length;
    return { invocation: isReplaced && hasAll ? first : invocation, scripted, evidence: 1 };
  },

  async command({ box, invocation, files, request }) {
    const launcher = await provideAssets(box, "python/repotrial_launch.py", "python/repotrial_pytest.py");
    const flags = [
      "-p",
      "repotrial_pytest",
      `--repotrial-request=${request}`,
      "--rootdir=.",
      "--tb=native",
      "--color=no",
    ];
    // Every test runs, in the same order each time.
    const fixedOptions = ["--continue-on-collection-errors", "--maxfail=0", "-p", "no:randomly"];
    return {
      argv: [
        ...invocation.program,
        launcher,
        ...invocation.args,
        ...flags,
        ...fixedOptions,
        ...files.map((file) => `./${file}`),
      ],
    };
  },
};

async function readConfig(tree: Tree): Promise<ConfigTable> {
  const ini = async (file: string, section: string) => readIni(await tree.text(file))[section] ?? {};
  const pyproject = tableAt(readToml(await tree.text("pyproject.toml")), "tool", "pytest");
  const configs = [
    tableAt(readToml(await tree.text("pytest.toml")), "pytest"),
    await ini("pytest.ini", "pytest"),
    { ...pyproject, ...tableAt(pyproject, "ini_options") },
    await ini("tox.ini", "pytest"),
    await ini("setup.cfg", "tool:pytest"),
  ];
  return configs.find((config) => Object.keys(config).length > 0) ?? {};
}
