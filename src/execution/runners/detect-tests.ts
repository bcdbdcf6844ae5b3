import { folderOf, foldersAbove, fromFolder, inFolder, isUnder, pathsIn } from "../../common/folders.ts";
import { groupBy, memo } from "../../common/memo.ts";
import { named } from "../../domain/named.ts";
import { literalGlob } from "../../repository/history/test-files.ts";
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
  /** The same with fewer features or tags, where those were guessed. */
  plainer: Invocation[] | undefined;
  /** The same from the project's root, where that has the runner too. Some packages' settings work only from there. */
  fromRoot: Invocation[] | undefined;
  /** Every file that their runners take. */
  suite: string[];
}

interface Files {
  /** The tests and the source of interest. They also decide between the runners of a package that has two. */
  tests: string[];
  source: string[];
  allTests: string[];
}

/** The projects that these files belong to, and how their tests run, the most concerned first. Nothing is run to find out. */
export async function detectTests(
  parts: { ecosystems: Ecosystem[]; runners: Runner[] },
  tree: Tree,
  files: Files,
  settings: Pick<Settings, "tests" | "environment">,
): Promise<TestedProject[]> {
  const { runner: runnerName, command } = settings.tests;
  const forced = runnerName === undefined ? undefined : named(parts.runners, runnerName, "runner");
  const chosen = settings.environment.ecosystem ?? forced?.ecosystem;
  const ecosystems = chosen ? [named(parts.ecosystems, chosen, "ecosystem")] : parts.ecosystems;
  const homeOf = homeFinder(tree);

  let homes = await weighedHomes(ecosystems, files, homeOf);
  // The user's command runs at the root, and stands for all the tests.
  if (command || chosen === "custom") {
    const { ecosystem = ecosystems.at(chosen ? 0 : -1) as Ecosystem, root = "" } = homes[0] ?? {};
    homes = [{ ecosystem, root, folder: "" }];
  }

  const projects: TestedProject[] = [];
  for (const group of groupBy(homes, ({ ecosystem, root }) => `${ecosystem.name} ${root}`).values()) {
    const { ecosystem, root } = group[0] as EcosystemHome;
    const runners = forced
      ? [forced]
      : parts.runners.filter((one) => (one.ecosystem ?? ecosystem.name) === ecosystem.name);
    const packages = new Map<string, Detected & { suite: Set<string> }>();
    for (const home of group) {
      const own: string[] = [];
      for (const file of files.allTests.filter((one) => isUnder(one, home.folder)))
        if (command || chosen === "custom" || (await homeOf(ecosystem, file))?.folder === home.folder) own.push(file);
      const detect = (folder: string, tests: string[]) => detectRunner(runners, tree, folder, tests, settings, forced);
      const touched = files.tests.filter((file) => isUnder(file, home.folder));
      const found =
        (await detect(home.folder, touched)) ??
        (await detect(home.folder, own)) ??
        (home.folder === root ? undefined : await detect(root, own));
      if (!found) continue;
      const { invocation, further } = found;
      const { suite } = memo(packages, packageOf(invocation), () => ({ ...found, suite: new Set<string>() }));
      const units = Object.keys(invocation.targets ?? {}).map((file) => inFolder(invocation.folder, file));
      for (const command of [invocation, ...further])
        for (const file of filesOfRunner(command, invocation.targets ? units : own)) suite.add(file);
    }
    const all = [...packages.values()];
    const tested = all.some(({ suite }) => suite.size > 0) ? all.filter(({ suite }) => suite.size > 0) : all;
    if (tested.length === 0) continue;
    const inner = tested.filter(({ invocation }) => packageOf(invocation) !== root);
    const outer =
      ecosystem.sharesRunner && inner.length > 0 && (await detectRunner(runners, tree, root, [], settings, forced));
    const isSame = outer && tested.every(({ invocation }) => invocation.runner === outer.invocation.runner);
    projects.push({
      fromRoot: isSame ? [outer.invocation, ...outer.further] : undefined,
      ecosystem,
      root,
      invocations: tested.flatMap(({ invocation, further }) => [invocation, ...further]),
      plainer: tested.some((one) => one.plainer)
        ? tested.flatMap((one) => [one.plainer ?? one.invocation, ...one.further])
        : undefined,
      suite: [...new Set(tested.flatMap(({ suite }) => [...suite]))].sort(),
    });
  }
  return projects;
}

type EcosystemHome = Home & { ecosystem: Ecosystem };
type HomeFinder = (ecosystem: Ecosystem, file: string) => Promise<Home | undefined>;

function homeFinder(tree: Tree): HomeFinder {
  const homes = new Map<string, Promise<Home | undefined>>();
  return (ecosystem, file) => memo(homes, `${ecosystem.name} ${folderOf(file)}`, () => ecosystem.homeOf(tree, file));
}

/** Tests count for far more than source. A test's data counts for the package of the nearest tests. */
async function weighedHomes(ecosystems: Ecosystem[], files: Files, homeOf: HomeFinder): Promise<EcosystemHome[]> {
  const weights = new Map<string, EcosystemHome & { weight: number }>();
  const add = async (file: string, weight: number) => {
    const ecosystem = ecosystems.find(({ extensions }) => extensions.test(file));
    const home = ecosystem && (await homeOf(ecosystem, file));
    if (!home) return false;
    memo(weights, `${ecosystem.name} ${home.folder}`, () => ({ ...home, ecosystem, weight: 0 })).weight += weight;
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

async function detectRunner(
  runners: Runner[],
  tree: Tree,
  folder: string,
  tests: string[],
  { tests: settings }: Pick<Settings, "tests">,
  forced: Runner | undefined,
): Promise<Detected | undefined> {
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
    const isMeant = detected.runner === best.invocation.runner;
    return {
      ...detected,
      folder: start,
      ...(start !== folder && { package: folder }),
      args: (isMeant && settings.args) || detected.args,
      hooks: [...detected.hooks.map(fromRoot), ...settings.hooks],
      include: isMeant && settings.files.length > 0 ? settings.files.map(fromHere) : detected.include,
    };
  };
  const invocation = complete(best.invocation);
  // The user's command stands for the whole script.
  const scripted = settings.command ? [] : found.flatMap((one) => one.scripted ?? []);
  return {
    invocation,
    plainer: best.plainArgs && !settings.args ? { ...invocation, args: best.plainArgs } : undefined,
    further: furtherCommands(invocation, scripted.map(complete)),
  };
}
