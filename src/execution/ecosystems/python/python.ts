import { hashData } from "../../../common/hash.ts";
import { Fault } from "../../../domain/errors.ts";
import { findProgram } from "../../../system/find-program.ts";
import { pythonRegistries } from "../../installs/registries.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { scriptsOf } from "../manifests.ts";
import { Toolchains } from "../toolchains.ts";
import { requirementsForTests, runtimeRequirements } from "./dependencies.ts";
import { PythonInstall, PythonPlan, PythonRecipe } from "./install.ts";
import { pythonLines, pythonSource } from "./interpreters.ts";
import { readProject } from "./project.ts";
import { remedies, withoutFailed } from "./remedies.ts";
import { isMet, nameOrAddress, requiredName } from "./requirement.ts";
import { homeOf, MANIFESTS, siblingsOf } from "./siblings.ts";
import { pythonToolEcosystem } from "./tool.ts";
import { attachVenv } from "./workspace-venv.ts";

/** Before this, pytest lacks options that we run it with. */
const EARLIEST = "2018-06-01T00:00:00Z";

export function pythonEcosystem(cache: string, signal?: AbortSignal): Ecosystem {
  const toolchains = new Toolchains(pythonSource, cache, signal);
  return {
    name: "python",
    registries: [pythonRegistries],
    tools: pythonToolEcosystem(toolchains, cache),
    extensions: /\.pyi?$/,
    sections: [],
    homeOf,
    remedies,
    withoutFailed,

    async plans({ tree, date, settings }) {
      const project = await readProject(tree);
      const installed = (await toolchains.installed()).map(({ line }) => line);
      if (installed.length === 0 && !toolchains.canFetch() && !findProgram("uv")) {
        const next = "Install Python 3.6 or newer, or uv, and run the same command again.";
        throw new Fault("no-toolchain", "This project needs Python, and none was found.", { next, fatal: true });
      }
      const chosen = settings.python?.split(".").slice(0, 2).join(".");
      const [best = "", ...others] = chosen ? [chosen] : pythonLines(project.requiresPython, date, installed);
      const resolutionDate = date < EARLIEST ? EARLIEST : date;
      const plan = async (toolchain: string, broad: boolean, dated = settings.dated) => {
        const wanted = await requirementsForTests(project, broad);
        const details: PythonPlan = {
          ...wanted,
          requirements: [...new Set([...wanted.requirements, ...settings.packages])],
          asOf: dated ? resolutionDate : null,
          installer: settings.installer === "pip" ? "pip" : null,
          command: settings.install ?? null,
        };
        const trees = [tree, ...[...(await siblingsOf(tree)).values()].map((sibling) => sibling.tree)];
        const manifests = hashData(trees.map((projectTree) => MANIFESTS.map((path) => projectTree.id(path) ?? null)));
        return { toolchain, details: { ...details, manifests, ...scriptsOf(settings.install, tree) } };
      };
      // The last resort is for a history whose dates are wrong, as those of an imported one can be.
      const [today = best] = chosen ? [chosen] : pythonLines(project.requiresPython, "9999", installed);
      const dated = [plan(best, false), plan(best, true), ...others.map((line) => plan(line, false))];
      return [...(await Promise.all(dated)), { ...(await plan(today, false, false)), lastResort: true }];
    },

    async resolve({ toolchain, details }, site) {
      const plan = PythonPlan.parse(details);
      return new PythonInstall(await toolchains.get(toolchain), site, cache, plan.installer).resolve(plan);
    },

    async replay(recipe, _lock, site) {
      const details = PythonRecipe.parse(recipe.details);
      const install = new PythonInstall(await toolchains.get(recipe.toolchain), site, cache, details.installer);
      return { packages: await install.replay(recipe.packages, details) };
    },

    // No release of the project is ever left in a Python environment, so only its requirements matter.
    async admits({ packages, details, omitted = [] }, tree) {
      const siblings = await siblingsOf(tree);
      const usedSiblings = PythonRecipe.parse(details).siblings;
      const projects = await Promise.all(
        ["", ...Object.values(usedSiblings)].map((path) => readProject(tree.within(path))),
      );
      const isAvailable = (line: string) => {
        const name = requiredName(line);
        if (siblings.has(name)) return name in usedSiblings;
        return line.includes("@ file:") || omitted.includes(nameOrAddress(line)) || isMet(line, packages);
      };
      return projects.flatMap(runtimeRequirements).every(isAvailable);
    },
    builds: async () => [null],
    async attach({ toolchain, details }, folder, box, tree) {
      const siblings = Object.values(PythonRecipe.parse(details).siblings);
      return attachVenv(await toolchains.get(toolchain), { folder, siblings }, box, tree);
    },
  };
}
