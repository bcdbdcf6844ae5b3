import { inFolder, pathsIn } from "../../../common/folders.ts";
import { shellWord } from "../../../common/words.ts";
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
  const inPlace = (folder: string, step: Step | undefined) =>
    step && (folder ? `(cd ${shellWord(`./${folder}`)} && ${step})` : step);
  const chain = (steps: (Step | undefined)[]) => steps.filter(Boolean).join(" && ") || null;

  const own: Step[][] = [];
  for (const folder of folders) {
    const within = tree.within(folder);
    own.push(await stepsOf(within, await readManifest(within), pathsIn(folder, changedSource)));
  }
  const needed = (await neededMembers(tree, folders)).filter((member) => isBuiltToBeUsed(tree, member));
  const first = (members: Member[]) =>
    chain(members.map(({ folder, manifest }) => inPlace(folder, `npm run ${buildScript(manifest)}`)));
  const others = first(needed.filter(({ folder }) => !folders.includes(folder)));

  const steps = Array.from({ length: Math.max(...own.map(({ length }) => length)) }, (_, rank) => {
    const each = folders.map((folder, at) => inPlace(folder, own[at]?.[rank]));
    const step = chain(each);
    // The root's step mostly builds all members once more. As its first choice it stays, since the real fix may pass without it.
    const ofMembers = chain(each.filter((_, at) => rank === 0 || folders[at] !== "")) ?? step;
    return [ofMembers, step, chain([others, step])];
  });
  return [...new Set(steps.flat())];
}

async function stepsOf(tree: Tree, manifest: ConfigTable, changedSource: string[]): Promise<Step[]> {
  const steps = await scriptSteps(tree, manifest, changedSource);
  const script = (name: string) => textAt(manifest, "scripts", name) ?? "";
  if (tree.has("binding.gyp")) {
    const addon = 'npm exec --offline --call "node-gyp rebuild"';
    return steps.map((step) => (step ? `${addon} && ${step}` : addon));
  }
  // What an install would have generated is not there, since the project's own install scripts never run.
  const generator = ["generate", "codegen", "gen", "postinstall", "prepare"].find((name) =>
    /^(post|pre)/.test(name) ? GENERATES.test(script(name)) : script(name),
  );
  return [...steps, ...(generator ? [`npm run ${generator}`] : [])];
}

/** A run of the compiler that writes nothing is a check of types, and no build. */
async function onlyChecksTypes(command: string, tree: Tree): Promise<boolean> {
  if (!/\btsc\b/.test(command)) return false;
  const named = /\s(?:-p|--project)[ =](\S+)/.exec(command)?.[1] ?? ".";
  const config = await tree.text(inFolder("", named.endsWith(".json") ? named : `${named}/tsconfig.json`));
  return /^[^/\n]*"noEmit"\s*:\s*true/m.test(config) && !/--noEmit[ =]false|\s(-b|--build)\b/.test(command);
}

async function scriptSteps(tree: Tree, manifest: ConfigTable, changedSource: string[]): Promise<Step[]> {
  const script = (name: string) => textAt(manifest, "scripts", name) ?? "";
  // What `npm test` itself does before its last command, less the linters.
  const leading = [...script("pretest").split("&&"), ...script("test").split("&&").slice(0, -1)];
  const own: string[] = [];
  for (const command of leading.filter((one) => BUILDS.test(one)))
    if (!(await onlyChecksTypes(command, tree))) own.push(command.trim());
  if (own.length > 0) return [own.join(" && "), null];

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

/** Its manifest leads those who import it to a file that is not committed. */
function isBuiltToBeUsed(tree: Tree, { folder, manifest }: Member): boolean {
  const entries =
    JSON.stringify([manifest.main, manifest.exports, manifest.bin]).match(/[\w./-]+\.[cm]?js(?=")/g) ?? [];
  return buildScript(manifest) !== undefined && entries.some((path) => !tree.has(inFolder(folder, path)));
}
