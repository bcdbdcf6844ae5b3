import { folderOf, foldersAbove, fromFolder, inFolder, isUnder, pathsIn } from "../../common/folders.ts";
import { literalGlob } from "../../common/globs.ts";
import { groupBy } from "../../common/grouping.ts";
import { memo } from "../../common/memo.ts";
import { named } from "../../domain/named.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Ecosystem, Home } from "../ecosystems/ecosystem.ts";
import { furtherCommands } from "./further-commands.ts";
import type { DetectedInvocation, Invocation, Runner } from "./runner.ts";
import { filesOfRunner, packageOf } from "./select-files.ts";

/** A part of the repository that is installed as one, with those of its packages that a change touched. */
export interface TestedProject {
  ecosystem: Ecosystem;
  root: string;
  /** One for each command of each package. */
  invocations: Invocation[];
  /** The same without the features or tags that were guessed, if any were. */
  plainer: Invocation[] | undefined;
  /** The same from the project's root, where that has the runner too. Some packages' settings work only from there. */
  fromRoot: Invocation[] | undefined;
  /** Every file that their runners take. */
  suite: string[];
}

interface FilesOfInterest {
  /** The tests and the source of interest. They also decide between the runners of a package that has two. */
  tests: string[];
  source: string[];
  allTests: string[];
}

type DetectionSettings = Pick<Settings, "tests" | "environment">;

/** What the detection of each project shares. */
interface DetectionContext {
  tree: Tree;
  files: FilesOfInterest;
  settings: DetectionSettings;
  runners: Runner[];
  /** The runner that the settings name. */
  forced: Runner | undefined;
  /** The user's command runs at the root, and stands for all the tests. */
  isOnePackage: boolean;
  homeOf: HomeFinder;
}

/**
 * The projects that these files belong to, and how their tests run, the most affected first. Nothing is run to find
 * out.
 */
export async function detectTests(
  parts: { ecosystems: Ecosystem[]; runners: Runner[] },
  tree: Tree,
  files: FilesOfInterest,
  settings: DetectionSettings,
): Promise<TestedProject[]> {
  const { runner: runnerName, command } = settings.tests;
  const forced = runnerName === undefined ? undefined : named(parts.runners, runnerName, "runner");
  const chosen = settings.environment.ecosystem ?? forced?.ecosystem;
  const ecosystems = chosen ? [named(parts.ecosystems, chosen, "ecosystem")] : parts.ecosystems;
  const homeOf = homeFinder(tree);
  const isOnePackage = Boolean(command) || chosen === "custom";

  let homes = await weighedHomes(ecosystems, files, homeOf);
  if (isOnePackage) {
    const { ecosystem = ecosystems.at(chosen ? 0 : -1) as Ecosystem, root = "" } = homes[0] ?? {};
    homes = [{ ecosystem, root, folder: "" }];
  }

  const projects: TestedProject[] = [];
  for (const group of groupBy(homes, ({ ecosystem, root }) => `${ecosystem.name} ${root}`).values()) {
    const { name } = (group[0] as EcosystemHome).ecosystem;
    const runners = forced ? [forced] : parts.runners.filter((runner) => (runner.ecosystem ?? name) === name);
    const project = await detectProject(group, { tree, files, settings, runners, forced, isOnePackage, homeOf });
    if (project) projects.push(project);
  }
  return projects;
}

/** `homes` are the packages of one project. */
async function detectProject(homes: EcosystemHome[], context: DetectionContext): Promise<TestedProject | undefined> {
  const { ecosystem, root } = homes[0] as EcosystemHome;
  const all = await detectPackages(homes, context);
  const withTests = all.filter(({ suite }) => suite.size > 0);
  const packages = withTests.length > 0 ? withTests : all;
  if (packages.length === 0) return undefined;

  const hasInnerPackage = packages.some(({ invocation }) => packageOf(invocation) !== root);
  const atRoot = ecosystem.sharesRunner && hasInnerPackage && (await detectRunner(root, [], context));
  const hasSameRunner = atRoot && packages.every(({ invocation }) => invocation.runner === atRoot.invocation.runner);
  return {
    fromRoot: hasSameRunner ? [atRoot.invocation, ...atRoot.further] : undefined,
    ecosystem,
    root,
    invocations: packages.flatMap(({ invocation, further }) => [invocation, ...further]),
    plainer: packages.some(({ plainer }) => plainer)
      ? packages.flatMap(({ plainer, invocation, further }) => [plainer ?? invocation, ...further])
      : undefined,
    suite: [...new Set(packages.flatMap(({ suite }) => [...suite]))].sort(),
  };
}

type DetectedPackage = Detected & { suite: Set<string> };

/** A package without a runner of its own counts as a part of the project's root package. */
async function detectPackages(homes: EcosystemHome[], context: DetectionContext): Promise<DetectedPackage[]> {
  const packages = new Map<string, DetectedPackage>();
  for (const home of homes) {
    const tests = await testsOf(home, context);
    const touched = context.files.tests.filter((file) => isUnder(file, home.folder));
    let found = await detectRunner(home.folder, touched, context);
    found ??= await detectRunner(home.folder, tests, context);
    if (home.folder !== home.root) found ??= await detectRunner(home.root, tests, context);
    if (!found) continue;

    const { invocation, further } = found;
    const fresh = { ...found, suite: new Set<string>() };
    const { suite } = memo(packages, packageOf(invocation), () => fresh);
    const targets = Object.keys(invocation.targets ?? {}).map((file) => inFolder(invocation.folder, file));
    for (const command of [invocation, ...further])
      for (const file of filesOfRunner(command, invocation.targets ? targets : tests)) suite.add(file);
  }
  return [...packages.values()];
}

/** The test files of a package, without those of the packages inside it. */
async function testsOf(home: EcosystemHome, { files, isOnePackage, homeOf }: DetectionContext): Promise<string[]> {
  const below = files.allTests.filter((file) => isUnder(file, home.folder));
  if (isOnePackage) return below;
  const tests: string[] = [];
  for (const file of below) if ((await homeOf(home.ecosystem, file))?.folder === home.folder) tests.push(file);
  return tests;
}

type EcosystemHome = Home & { ecosystem: Ecosystem };
type HomeFinder = (ecosystem: Ecosystem, file: string) => Promise<Home | undefined>;

function homeFinder(tree: Tree): HomeFinder {
  const homes = new Map<string, Promise<Home | undefined>>();
  return (ecosystem, file) => memo(homes, `${ecosystem.name} ${folderOf(file)}`, () => ecosystem.homeOf(tree, file));
}

/** Tests count for far more than source. A test's data counts for the package of the nearest tests. */
async function weighedHomes(
  ecosystems: Ecosystem[],
  files: FilesOfInterest,
  homeOf: HomeFinder,
): Promise<EcosystemHome[]> {
  const weights = new Map<string, EcosystemHome & { weight: number }>();
  const add = async (file: string, weight: number) => {
    const ecosystem = ecosystems.find(({ extensions }) => extensions.test(file));
    const home = ecosystem && (await homeOf(ecosystem, file));
    if (!home) return false;
    const entry = memo(weights, `${ecosystem.name} ${home.folder}`, () => ({ ...home, ecosystem, weight: 0 }));
    entry.weight += weight;
    return true;
  };
  const data = new Set<string>();
  for (const file of files.tests) if (!(await add(file, 1000))) data.add(folderOf(file));
  for (const file of files.source) await add(file, 1);
  const code = files.allTests.filter((file) => ecosystems.some(({ extensions }) => extensions.test(file)));
  for (const folder of [...data].slice(0, 50)) {
    const near = foldersAbove(`${folder}/_`).find((above) => code.some((file) => isUnder(file, above)));
    const tests = near === undefined ? [] : code.filter((file) => isUnder(file, near)).slice(0, 200);
    for (const file of tests) await add(file, 0.5 / tests.length);
  }
  return [...weights.values()].sort((a, b) => b.weight - a.weight);
}

interface Detected {
  invocation: Invocation;
  plainer: Invocation | undefined;
  /** The other commands of its test script. */
  further: Invocation[];
}

async function detectRunner(folder: string, tests: string[], context: DetectionContext): Promise<Detected | undefined> {
  const { runners, tree, forced } = context;
  const settings = context.settings.tests;
  const within = tree.within(folder);
  const files = pathsIn(folder, tests);
  const found = await Promise.all(runners.map((runner) => runner.detect(within, files, settings)));
  const [best] = found.filter(({ evidence }) => forced || evidence > 0).sort((a, b) => b.evidence - a.evidence);
  if (!best) return undefined;

  const complete = (detected: DetectedInvocation): Invocation => {
    const start = inFolder(folder, detected.folder ?? "");
    const fromRoot = (glob: string) => (glob.startsWith("**/") ? glob : inFolder(literalGlob(start), glob));
    const fromHere = (glob: string) => (glob.startsWith("**/") ? glob : fromFolder(start, glob));
    // The user's arguments and files are meant for one runner.
    const isMainRunner = detected.runner === best.invocation.runner;
    return {
      ...detected,
      folder: start,
      ...(start !== folder && { package: folder }),
      args: (isMainRunner && settings.args) || detected.args,
      hooks: [...detected.hooks.map(fromRoot), ...settings.hooks],
      include: isMainRunner && settings.files.length > 0 ? settings.files.map(fromHere) : detected.include,
    };
  };
  const invocation = complete(best.invocation);
  // The user's command stands for the whole script.
  const scripted = settings.command ? [] : found.flatMap((detection) => detection.scripted ?? []);
  return {
    invocation,
    plainer: best.plainArgs && !settings.args ? { ...invocation, args: best.plainArgs } : undefined,
    further: furtherCommands(invocation, scripted.map(complete)),
  };
}
