import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isFields, parseJson, valueAt } from "../../common/json.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { virtualEnvironmentOf } from "./command-programs.ts";

const PYTHON_PACKAGES = ["site-packages", "dist-packages"];
const DEPENDENCY_FIELDS = ["dependencies", "optionalDependencies", "peerDependencies"];

/** The folders of the packages that these programs, scripts and interpreters can load. */
export function packagesOf(files: string[]): string[] {
  return [...new Set(files.flatMap(packagesOfProgram))];
}

function packagesOfProgram(file: string): string[] {
  const real = realpathSync(file);
  if (real.includes("/node_modules/")) return nodePackages(real);
  const environment = virtualEnvironmentOf(file);
  if (!environment) return interpreterPackages(real);
  const settings = readFileSync(join(environment, "pyvenv.cfg"), "utf8");
  const python = join(environment, "bin/python");
  const seesSystem = /^include-system-site-packages\s*=\s*true/im.test(settings) && existsSync(python);
  return [
    environment,
    ...pythonFolders(join(environment, "lib")).flatMap(editableSources),
    ...(seesSystem ? interpreterPackages(realpathSync(python)) : []),
  ];
}

/** The packages that are installed for Python, Ruby or Perl as a whole. Node loads none of its global ones. */
function interpreterPackages(interpreter: string): string[] {
  const language = /^(python|ruby|perl)[\d.]*$/.exec(basename(interpreter))?.[1];
  if (!language) return [];
  const prefix = dirname(dirname(interpreter));
  const libraries = prefix === "/usr" ? ["/usr/lib", "/usr/local/lib", "/usr/local/share"] : [join(prefix, "lib")];
  if (language === "python")
    return libraries.flatMap(pythonFolders).flatMap((folder) => [folder, ...editableSources(folder)]);
  const isOfLanguage = new RegExp(`^(site_)?${language}\\d*$`);
  return libraries.flatMap(entriesOf).filter((folder) => isOfLanguage.test(basename(folder)));
}

function pythonFolders(library: string): string[] {
  return entriesOf(library)
    .filter((folder) => /^(python|pypy)[\d.]*t?$/.test(basename(folder)))
    .flatMap((folder) => PYTHON_PACKAGES.map((name) => join(folder, name)))
    .filter((folder) => existsSync(folder));
}

/** The source that editable installs point to, by a path file, an egg link or an import hook. */
function editableSources(packages: string): string[] {
  const paths = entriesOf(packages).flatMap((file) => {
    if (/\.(pth|egg-link)$/.test(file)) return textOf(file).match(/^(\/|\.\.\/).*\S/gm) ?? [];
    if (!/\/__editable__[^/]*\.py$/.test(file)) return [];
    const mapping = /^MAPPING\b.*/m.exec(textOf(file))?.[0] ?? "";
    return (mapping.match(/(?<=['"])\/[^'"]+/g) ?? []).flatMap((path) => [path, `${path}.py`]);
  });
  return paths.map((path) => resolve(packages, path)).filter((path) => existsSync(path));
}

/**
 * A script's own package and all that it depends on, so that upgrading another tool beside it changes nothing. Where
 * the package declares nothing and has its `node_modules` to itself, it could load any package there.
 */
function nodePackages(script: string): string[] {
  const modules = script.slice(0, script.indexOf("/node_modules/") + "/node_modules".length);
  const ownPackage = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(script)?.[0] ?? modules;
  const isShared = modules.endsWith("/lib/node_modules") || existsSync(join(modules, "repotrial"));
  if (!isShared && dependenciesOf(ownPackage).length === 0) return [modules];
  const packages = new Set([ownPackage]);
  for (const folder of packages) {
    for (const name of dependenciesOf(folder)) {
      const found = findPackage(name, folder);
      if (found) packages.add(found);
    }
  }
  const isNested = (folder: string) => [...packages].some((outer) => folder.startsWith(`${outer}/`));
  return [...packages].filter((folder) => !isNested(folder));
}

function dependenciesOf(folder: string): string[] {
  const manifest = parseJson(textOf(join(folder, "package.json")));
  return DEPENDENCY_FIELDS.map((field) => valueAt(manifest, field)).flatMap((names) =>
    isFields(names) ? Object.keys(names) : [],
  );
}

function findPackage(name: string, from: string): string | undefined {
  const candidate = join(from, "node_modules", name);
  if (existsSync(candidate)) return realpathSync(candidate);
  return dirname(from) === from ? undefined : findPackage(name, dirname(from));
}

function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
