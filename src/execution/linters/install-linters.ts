import type { Install } from "../../domain/environment.ts";
import type { Task } from "../../domain/task.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { lockedVersions } from "../ecosystems/python/locks.ts";
import { requiredName } from "../ecosystems/python/requirement.ts";
import type { ToolPlan } from "../ecosystems/python/tool.ts";
import type { Testbed } from "../workspace/testbed.ts";
import type { LinterUse } from "./linter.ts";
import { argvOf } from "./run-linter.ts";

const MANIFEST = /^(pyproject\.toml|setup\.(cfg|py)|tox\.ini|noxfile\.py|[\w-]*requirements[\w/-]*\.txt)$/;
const CI_FILE = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const VERSION = String.raw`(?:\[[\w,]+\])?\s*((?:==|~=|<=?)\s*\d[\w.*]*)`;

/**
 * Installs a Python tool that the task's environment lacks, at the version that the project names, or else at one of the
 * task's time. Undefined where there is nothing to install. Throws a fault if the install fails.
 */
export async function installLinter(
  use: LinterUse,
  { task, installs, top }: { task: Task; installs: Install[]; top: Tree },
  testbed: Testbed,
): Promise<Install | undefined> {
  const { distribution, program, name } = use.linter;
  const project = installs.find(({ recipe }) => recipe.ecosystem === "python")?.recipe;
  const ecosystem = testbed.ecosystems.find((one) => one.name === project?.ecosystem)?.tools;
  if (!distribution || !project || !ecosystem) return undefined;
  if (project.packages.some((pin) => requiredName(pin) === distribution.name)) return undefined;

  const hasPin = use.requirements.some((line) => requiredName(line) === distribution.name);
  const declared = hasPin ? [] : await declaredRequirements(distribution, top.within(project.root ?? ""));
  const details: ToolPlan = {
    program: program[0] ?? "",
    requirements: [...declared, ...use.requirements],
    asOf: endOfQuarter(task.date),
    warm: name === "mypy" ? argvOf(use, []) : null,
    repository: task.repository,
  };
  const origin = { commit: project.commit, ...(use.folder && { root: use.folder }) };
  return { recipe: await testbed.install(ecosystem, { toolchain: project.toolchain, details }, origin), build: null };
}

/** The tool and its plugins, each with the version that a lock file or a manifest gives it. */
async function declaredRequirements({ name, plugins }: { name: string; plugins?: RegExp }, tree: Tree) {
  const manifests = await tree.texts(tree.paths.filter((path) => MANIFEST.test(path) || CI_FILE.test(path)));
  const text = manifests.join("\n").replace(/(^|\s)#.*/g, "");
  // A name that starts a table or a setting, or is part of an option, is no requirement.
  const asRequirement = String.raw`(?<=^\s*|["']|install .*\s)(${plugins?.source})(?=["'\s]*$|["'],|\s*(?:[<>~=]=|[<>;])|\s*= ["{][\^~*\d])`;
  const extensions = plugins ? (text.match(new RegExp(asRequirement, "gm")) ?? []) : [];
  const locked = await lockedVersions(tree);
  return [...new Set([name, ...extensions])].flatMap((wanted) => {
    const pins = locked.filter((pin) => requiredName(pin) === requiredName(wanted));
    const version = new RegExp(String.raw`(?<![\w-])${wanted}${VERSION}`).exec(text)?.[1] ?? "";
    return pins.length > 0 ? pins : wanted + version;
  });
}

/** Tasks of one quarter share an install. */
function endOfQuarter(date: string): string {
  const start = new Date(date);
  const month = 3 * Math.floor(start.getUTCMonth() / 3) + 3;
  return new Date(Date.UTC(start.getUTCFullYear(), month, 1)).toISOString().replace(".000", "");
}
