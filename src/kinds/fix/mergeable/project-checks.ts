import type { CheckResult } from "../../../domain/assessment.ts";
import { installsOf } from "../../../domain/environment.ts";
import type { Task } from "../../../domain/task.ts";
import { LINTERS } from "../../../execution/linters/catalogue.ts";
import { findLinters } from "../../../execution/linters/find-linters.ts";
import type { CheckCommand } from "../../../execution/linters/linter.ts";
import { linterSettingsIn } from "../../../execution/linters/linter-settings.ts";
import type { CheckSettings } from "../../../settings/settings.ts";
import type { Tools } from "../../kind.ts";
import { type FixKey, ProvedKey } from "../key.ts";
import { checkCommand, checkLinter, isConcerned } from "./lint.ts";
import { LintSites } from "./lint-sites.ts";
import { type Patch, resultOf, type TaskUnderCheck } from "./patch.ts";

export interface ProjectCheckRequest {
  task: Task<FixKey>;
  tools: Tools;
  settings: CheckSettings;
  /** Makes a check, and turns a failure of ours into a result. */
  guarded(name: string, check: () => Promise<CheckResult>): Promise<CheckResult>;
}

/** Runs the project's own tools and the commands of the settings. The tools are those of the real change's tree.
 * `names` are all that the settings can turn off here. */
export async function projectChecks(
  patch: Patch,
  subject: TaskUnderCheck,
  { task, tools, settings, guarded }: ProjectCheckRequest,
): Promise<{ checks: CheckResult[]; names: string[]; isProvisional: boolean }> {
  const top = subject.real.tree;
  const isOn = (name: string) => !settings.off.includes(name);
  const roots = task.environment ? installsOf(task.environment).map(({ recipe }) => recipe.root ?? "") : [];
  const packages =
    ProvedKey.shape.plan.safeParse(task.key.plan).data?.invocations.map((one) => one.package ?? one.folder) ?? [];
  const found = isOn("lint") ? await findLinters(top, [...packages, ...roots]) : { uses: [], commands: [] };

  const wanted = found.uses.filter(({ linter }) => isOn(linter.name));
  // A second checker of Python's types would take as long again, to find much the same.
  const hasMypy = wanted.some(({ linter }) => linter.name === "mypy");
  const doubles = wanted.filter(({ linter }) => hasMypy && linter.name === "pyright");
  const uses = wanted.filter((use) => !doubles.includes(use));
  const fromSettings = Object.entries(settings.commands).map(
    ([name, line]): CheckCommand => ({ name, line, folder: "", covers: () => true }),
  );
  const commands = [...found.commands, ...fromSettings].filter(({ name }) => isOn(name));

  const isSettings = await linterSettingsIn(top, { uses, commands });
  await using sites = new LintSites({ task, subject, testbed: tools.testbed, seconds: settings.seconds, isSettings });
  // A file of settings that only the patch has is not in the workspace, so no tool may be given its name.
  const files = patch.files.filter(({ path }) => !isSettings(path) || top.has(path));
  const seen = { ...patch, files };
  await sites.install(uses.filter((use) => isConcerned(use, seen)));
  const checks: CheckResult[] = [];
  for (const use of uses) checks.push(await guarded(use.linter.name, () => checkLinter(use, seen, subject, sites)));
  for (const command of commands)
    checks.push(await guarded(command.name, () => checkCommand(command, seen, subject, sites)));
  if (doubles.length > 0) checks.push(resultOf("pyright", "not-run", "mypy checks the types in its place."));
  if (isOn("lint") && found.uses.length + found.commands.length === 0)
    checks.push(resultOf("lint", "not-run", "The project's scripts, hooks and CI files name no linter that we know."));
  const names = ["lint", ...[...LINTERS, ...found.commands, ...fromSettings].map(({ name }) => name)];
  return { checks, names, isProvisional: sites.isProvisional };
}
