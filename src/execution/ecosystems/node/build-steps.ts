import { inFolder, pathsIn } from "../../../common/folders.ts";
import { shellWord } from "../../../common/shell-word.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { type ConfigTable, tableAt, textAt } from "../../project-files/config-files.ts";
import { readManifest } from "./manifest.ts";
import { type Member, neededMembers } from "./workspaces.ts";

const BUILDS = /\b(build|compile|babel|rollup|tsup|esbuild|webpack|swc|cp|generate)\b|\btsc\b(?!.*--noEmit)/;
const SCRIPT = /\.[cm]?[jt]sx?$/;
const GENERATES = /\b(generate|codegen|protoc|nuxi? prepare|svelte-kit sync)\b/;

type Step = string | null;

/** The build steps worth trying for the tests of some packages, the likeliest first. Null is no step. */
export async function buildSteps(tree: Tree, changedSource: string[], folders: string[]): Promise<Step[]> {
  const stepsByFolder: Step[][] = [];
  for (const folder of folders) {
    const within = tree.within(folder);
    stepsByFolder.push(await stepsOf(within, await readManifest(within), pathsIn(folder, changedSource)));
  }
  const needed = (await neededMembers(tree, folders)).filter((member) => mustBeBuilt(tree, member));
  const dependencies = needed.filter(({ folder }) => !folders.includes(folder));
  const buildDependencies = chain(
    dependencies.map(({ folder, manifest }) => runIn(folder, `npm run ${buildScript(manifest)}`)),
  );

  const steps = new Set<Step>();
  const ranks = Math.max(...stepsByFolder.map(({ length }) => length));
  for (let rank = 0; rank < ranks; rank++) {
    const commands = folders.map((folder, index) => runIn(folder, stepsByFolder[index]?.[rank]));
    const buildAll = chain(commands);
    // The root's step usually builds all members again. It stays if it is the root's first choice, since the real fix
    // may pass without it.
    const withoutRoot = chain(commands.filter((_, index) => rank === 0 || folders[index] !== ""));
    steps.add(withoutRoot ?? buildAll);
    steps.add(buildAll);
    steps.add(chain([buildDependencies, buildAll]));
  }
  return [...steps];
}

function runIn(folder: string, step: Step | undefined): Step {
  if (!step) return null;
  return folder ? `(cd ${shellWord(`./${folder}`)} && ${step})` : step;
}

function chain(steps: Step[]): Step {
  return steps.filter(Boolean).join(" && ") || null;
}

async function stepsOf(tree: Tree, manifest: ConfigTable, changedSource: string[]): Promise<Step[]> {
  const steps = await scriptSteps(tree, manifest, changedSource);
  const script = (name: string) => textAt(manifest, "scripts", name) ?? "";
  if (tree.has("binding.gyp")) {
    const addon = 'npm exec --offline --call "node-gyp rebuild"';
    return steps.map((step) => (step ? `${addon} && ${step}` : addon));
  }
  // The project's own install scripts never run, so what they would have generated is missing.
  const generator = ["generate", "codegen", "gen", "postinstall", "prepare"].find((name) =>
    /^(post|pre)/.test(name) ? GENERATES.test(script(name)) : script(name),
  );
  return [...steps, ...(generator ? [`npm run ${generator}`] : [])];
}

/** A run of the compiler that writes nothing only checks types, and is not a build. */
async function onlyChecksTypes(command: string, tree: Tree): Promise<boolean> {
  if (!/\btsc\b/.test(command)) return false;
  const named = /\s(?:-p|--project)[ =](\S+)/.exec(command)?.[1] ?? ".";
  const config = await tree.text(inFolder("", named.endsWith(".json") ? named : `${named}/tsconfig.json`));
  return /^[^/\n]*"noEmit"\s*:\s*true/m.test(config) && !/--noEmit[ =]false|\s(-b|--build)\b/.test(command);
}

async function scriptSteps(tree: Tree, manifest: ConfigTable, changedSource: string[]): Promise<Step[]> {
  const script = (name: string) => textAt(manifest, "scripts", name) ?? "";
  // What `npm test` itself does before its last command, without the linters.
  const leading = [...script("pretest").split("&&"), ...script("test").split("&&").slice(0, -1)];
  const commands: string[] = [];
  for (const command of leading.filter((step) => BUILDS.test(step)))
    if (!(await onlyChecksTypes(command, tree))) commands.push(command.trim());
  if (commands.length > 0) return [commands.join(" && "), null];

  const name = buildScript(manifest);
  if (!name) return [null];
  // Where built files are committed, the real fix passes without a build, and a fix to the source alone would not.
  const code = changedSource.filter(
    (path) => SCRIPT.test(path) && !/(^|\/)\.|\.config\.|^(examples?|docs|scripts|bench\w*)\//.test(path),
  );
  const isOutput = (path: string) =>
    /^(dist|build)\//.test(path) || (!path.startsWith("src/") && code.some((other) => other.startsWith("src/")));
  return code.some(isOutput) ? [`npm run ${name}`, null] : [null, `npm run ${name}`];
}

function buildScript(manifest: ConfigTable): string | undefined {
  const scripts = tableAt(manifest, "scripts");
  return ["build", "compile", "prepare", "prepack"].find(
    (name) => name in scripts && (!name.startsWith("pre") || BUILDS.test(`${scripts[name]}`)),
  );
}

/** Whether the member's entry points are files that are not committed, and that its build script makes. */
function mustBeBuilt(tree: Tree, { folder, manifest }: Member): boolean {
  const entries =
    JSON.stringify([manifest.main, manifest.exports, manifest.bin]).match(/[\w./-]+\.[cm]?js(?=")/g) ?? [];
  return buildScript(manifest) !== undefined && entries.some((path) => !tree.has(inFolder(folder, path)));
}
