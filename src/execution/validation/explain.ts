import { firstLine } from "../../common/lines.ts";
import { listSome } from "../../common/words.ts";
import type { Fault } from "../../domain/errors.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { causeOfFailedInstall } from "../installs/install-causes.ts";
import { anyOf } from "../patterns.ts";
import { suggestServices } from "../services/suggest.ts";
import { Drop } from "./drop.ts";
import { needOf } from "./needs.ts";
import type { ValidationRun } from "./validation-run.ts";

/** Signs of a problem that a setting can solve, each with the advice to give. The most specific sign comes first. */
const ADVICE: [RegExp, (ecosystem: string) => string][] = [
  [/ran out of memory/, () => "Raise limits.memoryMb."],
  [/ran out of time|The time ran out/, () => "Raise proof.timeoutSeconds."],
  [/runner hung/, () => "Raise proof.hangSeconds."],
  [/^The service /m, () => "Fix that entry of environment.services."],
  [/build step/, () => "Set environment.build to the right step, or to false."],
  [
    /No module named|Cannot find (module|package)|fixture '\w+' not found|Failed to (resolve|load url)/,
    () => "Add what is missing to environment.packages, or set environment.build if the project generates it.",
  ],
  [
    anyOf({
      shell: /command not found|: not found/,
      go: /executable file not found/,
      node: /spawn \S+ ENOENT/,
      rust: /(linker|compiler) \S+ not found/,
    }),
    () => "Install the missing program, and name its folder in environment.mounts if that is outside /usr.",
  ],
  [
    anyOf(
      {
        newerSyntax: /SyntaxError/,
        statedRequirement: /requires (a newer version of )?(go|rustc|python|node)/,
        javacOption: /(source|target|release)( option| version| release)\b.* (support|invalid)/,
        javaClass: /class file version/,
      },
      "i",
    ),
    (ecosystem) => `Set environment.${ecosystem} to a release that the project worked with.`,
  ],
];

function adviceFor(text: string, ecosystem: string): string | undefined {
  return ADVICE.find(([sign]) => sign.test(text))?.[1](ecosystem);
}

function logOf(best: ValidationRun | undefined, faults: Fault[]): string {
  const distinct = new Map(faults.map((fault) => [fault.message, `--- Install\n${fault.log}`]));
  return [best?.log, ...distinct.values()].filter(Boolean).join("\n");
}

/** Explains why a change gives no task although its tests ran as they should. */
export function explainUnsuitableChange(best: ValidationRun, faults: Fault[]): Drop {
  const log = logOf(best, faults);
  if ((best.evidence.after[0]?.results.size ?? 0) === 0)
    return new Drop("no-runnable-test", "The runner finds no test in the files that the change touched.", { log });
  if (best.bringsOwnTests)
    return new Drop("no-failing-test", "Its tests stand in the fix's own source, which a correct fix need not share.", {
      log,
    });
  const others = best.isClean ? "" : ` Of those that the change left alone, ${best.problems.length} cannot pass here.`;
  const outcome = best.passCount === 0 ? "are all skipped" : "pass without the fix too, or are skipped";
  return new Drop("no-failing-test", `The tests ${outcome}.${others}`, { log });
}

function explainFailedInstall(fault: Fault, ecosystem: string, log: string, more = ""): Drop {
  const cause = fault.code === "install-failed" ? causeOfFailedInstall(fault.log, ecosystem) : undefined;
  const cure =
    fault.next ??
    cause?.cure ??
    adviceFor(fault.message, ecosystem) ??
    "Read the install's log with `repotrial tasks`, and set environment.install to a command that works for that commit.";
  const message = [cause?.problem, more, fault.message].filter(Boolean).join(" ");
  return new Drop("install-failed", message, { log, cure });
}

/** Explains a change whose tests do not run without the dependencies that could not be installed. */
export function explainNeededOmission(run: ValidationRun, faults: Fault[], ecosystem: string): Drop {
  const lack = run.missedOmission ?? "";
  const dependencyOf = ({ log }: Fault) => causeOfFailedInstall(log, ecosystem)?.dependency;
  const isNamed = (name: string | undefined) => name && lack.toLowerCase().includes(name.toLowerCase());
  const fault =
    faults.find((one) => isNamed(dependencyOf(one))) ?? faults.find(({ code }) => code === "install-failed");
  const more = `Without ${listSome(run.environment.recipe.omitted ?? [])}, the tests fail: ${lack}.`;
  return explainFailedInstall((fault ?? faults[0]) as Fault, ecosystem, logOf(run, faults), more);
}

/** Explains why a project's tests did not run properly, from its best validation run and its failed installs. */
export async function explainBrokenEnvironment(
  best: ValidationRun | undefined,
  faults: Fault[],
  tree: Tree,
  ecosystem: string,
): Promise<Drop> {
  // Leaving a dependency out has answered its failed installs.
  const isAnswered = best?.environment.recipe.omitted !== undefined;
  const fault = isAnswered ? undefined : (faults.find(({ code }) => code === "install-failed") ?? faults[0]);
  const log = logOf(best, faults);
  const isInstallToBlame = !best || (faults[0]?.code === "install-failed" && best.passCount === 0);
  if (fault && isInstallToBlame) return explainFailedInstall(fault, ecosystem, log);

  const problems = best?.problems ?? [];
  const describe = (problem = "") => `With the real fix: ${firstLine(problem).slice(0, 300)}`;
  const service = problems.find((problem) => needOf(problem) === "service");
  if (service) {
    const { names } = await suggestServices(tree);
    const servers = names.length > 0 ? `${names.join(" and ")}, as \`repotrial survey\` suggests,` : "the server";
    return new Drop("needs-service", describe(service), { log, cure: `Describe ${servers} in environment.services.` });
  }
  if (problems.length > 0 && best?.isCleanOffline) {
    const cure = "Tests have no network. A stand-in under environment.services can take a remote server's place.";
    return new Drop("needs-network", describe(problems[0]), { log, cure });
  }
  const untried = fault ? ` ${fault.message}` : "";
  const cure =
    adviceFor(problems.join("\n"), ecosystem) ??
    "Read its log with `repotrial tasks`. Tests may need environment.variables or tests.args.";
  return new Drop("fails-with-fix", describe(problems[0]) + untried, { log, cure });
}
