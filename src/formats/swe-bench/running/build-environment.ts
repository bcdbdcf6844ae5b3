import { isoDate } from "../../../common/dates.ts";
import { hashData } from "../../../common/hash.ts";
import { errorLine } from "../../../common/lines.ts";
import { listSome } from "../../../common/words.ts";
import type { Environment } from "../../../domain/environment.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Ecosystem, InstallPlan } from "../../../execution/ecosystems/ecosystem.ts";
import { oldestLine } from "../../../execution/ecosystems/python/interpreters.ts";
import { readProject } from "../../../execution/ecosystems/python/project.ts";
import { wasOutage } from "../../../execution/installs/install-log.ts";
import type { Proved, Tools } from "../../../kinds/kind.ts";
import { gitLine } from "../../../repository/git.ts";
import type { EnvironmentSettings } from "../../../settings/settings.ts";
import type { OfficialKey } from "../key.ts";
import { parserNamed } from "../logs/parsers.ts";
import { statusOf } from "../logs/rules.ts";
import { portableScript } from "../script.ts";
import { notPassed, type OfficialVerdict, verdictOn } from "../verdict.ts";
import { runInWorkspace, scriptOf } from "./run-script.ts";

type OfficialTask = Proved<OfficialKey>;

/**
 * Finds an environment in which the real fix resolves the task and an empty patch does not. `excused` are the listed tests
 * that do not plainly pass there with the real fix.
 */
export async function buildEnvironment(
  task: OfficialTask,
  tools: Tools,
  settings: EnvironmentSettings,
): Promise<{ environment: Environment; excused: string[] }> {
  const { key } = task;
  const { testbed, blobs } = tools;
  const language = settings.ecosystem ?? parserNamed(key.parser).ecosystem;
  const ecosystem = testbed.ecosystems.find(({ name }) => name === language);
  if (!ecosystem?.admits)
    throw setAside(`A ${language} project runs only in its own image, which takes Docker or Podman.`);
  const run = async (environment: Environment, patch: Buffer) => {
    const ran = await runInWorkspace({ ...task, environment }, patch, tools);
    if ("refusal" in ran) throw setAside("Its own fix does not apply.", ran.refusal);
    return { log: ran.log, verdict: verdictOn(ran.log, task.id, key) };
  };

  const failures: { why: string; log: string; passed: number }[] = [];
  const tried = new Set<string>();
  for (const { plan, commit } of await installCandidates(task, ecosystem, tools, settings)) {
    const recipe = await testbed.install(ecosystem, plan, { commit }).catch((error: unknown) => {
      if (!(error instanceof Fault) || error.fatal) throw error;
      // An outage says nothing of the task, and must not set it aside.
      if (wasOutage(error)) throw error;
      failures.push({ why: error.message, log: error.log, passed: -1 });
    });
    if (!recipe) continue;
    const identity = hashData({ ...recipe, commit: "" });
    if (tried.has(identity)) continue;
    const base = await tools.repository.tree(task.base);
    if (commit !== task.base && !(await ecosystem.admits(recipe, base, base))) continue;
    tried.add(identity);
    const [build = null] =
      settings.build === undefined ? await ecosystem.builds(base, key.files, [""]) : [settings.build || null];
    const environment = { recipe, build, variables: settings.variables };
    const { log, verdict } = await run(environment, await blobs.get(key.patch));
    const passed = verdict.failToPass.success.length + verdict.passToPass.success.length;
    if (!verdict.isResolved) {
      failures.push({ why: `With the real fix, ${describeFailure(verdict, log)}`, log, passed });
      continue;
    }
    const withoutFix = task.flags.includes("cannot-fail") ? undefined : await run(environment, Buffer.alloc(0));
    if (!withoutFix?.verdict.isResolved) return { environment, excused: notPassed(verdict, key) };
    failures.push({ why: "Its tests pass without any fix.", log, passed });
  }
  const [nearest] = failures.toSorted((a, b) => b.passed - a.passed);
  throw setAside(nearest?.why ?? "No way to install it was found.", nearest?.log);
}

function setAside(why: string, log = ""): Fault {
  return new Fault("set-aside", why, { log, retry: false });
}

function describeFailure({ invalid, failToPass, passToPass, statuses }: OfficialVerdict, log: string): string {
  if (invalid || statuses.size === 0)
    return `no test gives a result: ${errorLine(log.replace(/^(\+ |>>>>> ).*/gm, ""))}`;
  const failed = [...failToPass.failure, ...passToPass.failure];
  const shown = failed.map((id) => `${id} (${statusOf(id, statuses)?.toLowerCase() ?? "not run"})`);
  return `${failed.length} of its tests do not pass here: ${listSome(shown, 2)}`;
}

/**
 * How unittest names a test depends on the Python: 3.11 repeats the method's name, and 3.6 passes over a docstring that
 * starts with a line break. The official images of such projects mostly have the oldest that the project allows.
 */
function pythonOfIds({ parser, failToPass, passToPass }: OfficialKey, oldest: string | undefined): string | undefined {
  if (parser !== "parse_log_django") return undefined;
  return [...failToPass, ...passToPass].some((id) => /^(\w+) \([\w.]+\.\1\)$/.test(id)) ? "3.11" : oldest;
}

/** The likeliest plan of the commit that the set names and of the task's own, and then their remedies. */
async function installCandidates(
  task: OfficialTask,
  ecosystem: Ecosystem,
  tools: Tools,
  settings: EnvironmentSettings,
): Promise<{ plan: InstallPlan; commit: string }[]> {
  const { repository } = tools;
  const { packages = [], python } = portableScript(await scriptOf(task.key, tools)) ?? {};
  const own = { ...settings, packages: [...settings.packages, ...packages] };
  const base = await repository.tree(task.base);
  const oldest = ecosystem.name === "python" ? oldestLine((await readProject(base)).requiresPython) : undefined;
  const pythons = settings.python ? [settings.python] : [python ?? pythonOfIds(task.key, oldest), undefined, oldest];
  const lists: { plan: InstallPlan; commit: string }[][] = [];
  for (const named of new Set([task.setupCommit ?? task.base, task.base])) {
    const commit = await repository.commit(named);
    if (!commit) continue;
    const date = isoDate(await gitLine(["show", "--no-patch", "--format=%cI", commit], repository.options));
    const request = { tree: await repository.tree(commit), base, date, folders: [""] };
    for (const version of new Set(pythons)) {
      const plans = await ecosystem.plans({ ...request, settings: { ...own, python: version } });
      // A Python that is only a fallback gets its likeliest plan, without the remedies.
      const isFallback = version && version !== pythons[0];
      lists.push((isFallback ? plans.slice(0, 1) : plans).map((plan) => ({ plan, commit })));
    }
  }
  const longest = Math.max(...lists.map(({ length }) => length));
  return Array.from({ length: longest }, (_, step) => lists.flatMap((list) => list[step] ?? [])).flat();
}
