import { posix } from "node:path";
import { folderOf } from "../../../common/folders.ts";
import { anyFileOf, anyOf } from "../../../execution/patterns.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { tryGit } from "../../../repository/git.ts";
import { foldersOf } from "../../../repository/trees/new-files.ts";
import { findingAt, type Patch, type Rule, type TaskUnderCheck } from "./patch.ts";

const PRODUCT_FOLDER = anyOf({
  installed: /(^|\/)(node_modules|site-packages|\.?venv|[^/]+\.egg-info)\/$/,
  caches: /(^|\/)(__pycache__|\.\w+_cache|\.hypothesis|\.tox|\.nox|\.gradle|\.nyc_output|htmlcov)\/$/,
});
/** A folder of source can have one of these names too. */
const OUTPUT_FOLDER = /(^|\/)(dist|build|_build|out|target|coverage)\/$/;
const PRODUCT_FILE = anyFileOf({
  compiled: /.*\.(py[co]|o|a|so|dylib|class|exe|test|tsbuildinfo|whl|prof)/,
  reports: /\.coverage(\..*)?|(coverage|cover|c)\.(xml|out)|lcov\.info|junit\.xml|\.eslintcache|\.DS_Store/,
});
const LOCK_FILE = /(^|\/)(package-lock\.json|pnpm-lock\.yaml|(yarn|uv|poetry|pdm|Cargo)\.lock)$/;
const SCRATCH_FILE = anyFileOf({
  backups: /.*(\.(bak|backup|orig|rej|old|tmp|sw[op])|~)/,
  output: /.*\.(log|patch|diff)|nohup\.out/,
});
const SCRATCH_WORD = anyOf(
  {
    trials: /(^|[/_.-])(scratch|repro|reproduce|reproduction|tmp|temp|debug|playground|untitled)\d*([/_.-]|$)/,
    copies: /[_. -](old|orig|original|backup|bak|copy|new|fixed)\.\w+$/,
  },
  "i",
);
const NOTES = /^(?!readme|change|news|history|contributing|licen|security|upgrad|migrat|requirements)[^/]*\.(md|txt)$/i;
const SCRIPT = /\.(py|[cm]?[jt]s|sh|rb|go)$/;
const LOADING_LINE = /import|require|from|\b(mod|use|new) /;
const LOADED_BY_NAME = /(^|\/)(\.|conftest\.py|__\w+__\.py|setup\.py|index\.|[\w-]+\.config\.)|\.d\.ts$/;

const newPaths = ({ files }: Patch) => files.flatMap(({ path, status }) => (status === "added" ? path : []));

/** Whether another file names this one, by its name or as a module. Lists of ignored files do not count. */
async function isNamedElsewhere(path: string, patch: Patch, { editor }: TaskUnderCheck): Promise<boolean> {
  const { base, name, dir } = posix.parse(path);
  const naming = patch.files.filter((file) => file.path !== path && !/ignore$/.test(file.path));
  const loadsModule = (line: string) => LOADING_LINE.test(line) && line.split(/[^\w-]+/).includes(name);
  const loadsGoPackage = (line: string) => path.endsWith(".go") && dir !== "" && line.includes(`/${dir}"`);
  const loadsIt = (line: string) => line.includes(base) || (isCode(path) && loadsModule(line)) || loadsGoPackage(line);
  if (naming.some(({ after }) => after.split("\n").some(loadsIt))) return true;
  const found = await tryGit(["grep", "-l", "-z", "-F", "-w", "-e", base, patch.treeish], editor.options);
  const holders = `${found.stdout}`.split("\0").map((entry) => entry.slice(patch.treeish.length + 1));
  return holders.some((holder) => holder !== "" && holder !== path && !/ignore$/.test(holder));
}

/** A project that keeps such files beside the new one wants them. */
function hasPeers(path: string, { base }: TaskUnderCheck): boolean {
  const ending = posix.extname(path);
  return ending !== "" && base.tree.paths.some((other) => folderOf(other) === folderOf(path) && other.endsWith(ending));
}

const foldersKnownTo = ({ base, real }: TaskUnderCheck) =>
  new Set([...base.tree.paths, ...real.tree.paths].flatMap(foldersOf));

const isFixture = (path: string) => /(^|\/)(test[-_]?data|_*fixtures?_*|data|samples?|cases)\//i.test(path);

/** What a compiler, a package manager or a test run wrote. A folder of it is one finding. */
export const buildProducts: Rule = (patch, task) => {
  const knownFolders = foldersKnownTo(task);
  const products = new Set<string>();
  for (const path of newPaths(patch).filter((one) => !task.real.tree.has(one))) {
    const isOutput = (folder: string) => {
      const isAtProject = /^[^/]+\/$/.test(folder) || task.base.tree.has(posix.join(folder, "../package.json"));
      return OUTPUT_FOLDER.test(folder) && isAtProject && !patch.tree.has(`${folder}__init__.py`);
    };
    const newFolders = foldersOf(path).filter((folder) => !knownFolders.has(folder) && !isFixture(folder));
    const folder = newFolders.find((one) => PRODUCT_FOLDER.test(one) || isOutput(one));
    const isProgram =
      patch.tree.isExecutable(path) && patch.files.some((file) => file.path === path && file.edits.length === 0);
    const isProduct = PRODUCT_FILE.test(path) ? !hasPeers(path, task) : LOCK_FILE.test(path) || isProgram;
    if (folder) products.add(folder);
    else if (isProduct && !isFixture(path)) products.add(path);
  }
  return [...products].map((path) => findingAt(path, 0, "A build product."));
};

/** Backups, logs, notes and one-off scripts that nothing refers to. */
export const scratchFiles: Rule = async (patch, task) => {
  const { base, real, isTest } = task;
  const rootTests = base.tree.paths.some((path) => !path.includes("/") && isTest(path));
  const knownFolders = foldersKnownTo(task);
  const findings = [];
  for (const file of patch.files) {
    const { path, status, after } = file;
    if (status !== "added" || real.tree.has(path) || isFixture(path)) continue;
    if (foldersOf(path).some((folder) => PRODUCT_FOLDER.test(folder))) continue;
    const isInRoot = !path.includes("/");
    // Go needs no import for a further file of a package, and a runner finds its tests by their names.
    const isInGoPackage = path.endsWith(".go") && hasPeers(path, task) && !/^func main\(/m.test(after);
    const isProperTest = isTest(path) && (!isInRoot || rootTests || !base.tree.paths.some(isTest));
    const isLoaded = isInGoPackage || isProperTest || LOADED_BY_NAME.test(path);

    const isBackup = SCRATCH_FILE.test(path) && !hasPeers(path, task);
    const isLooseInRoot = isInRoot && (NOTES.test(path) || SCRIPT.test(path));
    // The project's own folders may be named anything.
    const newPart = path.slice(foldersOf(path).findLast((folder) => knownFolders.has(folder))?.length);
    const isTrial = SCRATCH_WORD.test(newPart) && !/^(docs?|changes?\w*(\.d)?|news\w*)\//.test(path);
    if (!isBackup && (isLoaded || !(isLooseInRoot || isTrial))) continue;
    // A brief that names `repro.py` shows how it met the bug, and does not ask for that file.
    if (!isTrial && task.brief.includes(posix.basename(path))) continue;
    if (!(await isNamedElsewhere(path, patch, task)))
      findings.push(findingAt(path, 0, "A scratch file, which nothing refers to."));
  }
  return findings;
};
