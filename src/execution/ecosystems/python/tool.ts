import { mkdir, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { shellWord } from "../../../common/shell-word.ts";
import { pythonRegistries } from "../../installs/registries.ts";
import type { Ecosystem, InstallSite } from "../ecosystem.ts";
import { type Toolchain, type Toolchains, toolchainMounts } from "../toolchains.ts";
import { type InstallRequest, packageManager } from "./package-manager.ts";
import { installedPins } from "./site-packages.ts";
import { isPythonScript } from "./workspace-venv.ts";

const ToolRecipe = z.object({
  program: z.string(),
  /** A command that fills the tool's cache from the project's code. */
  warm: z.array(z.string()).nullable(),
  /** That cache is why no other repository shares the install. */
  repository: z.string(),
});
const ToolPlan = ToolRecipe.extend({ requirements: z.array(z.string()), asOf: z.string() });
export type ToolPlan = z.infer<typeof ToolPlan>;

/** After its own packages, the tool sees those of the workspace's project, which a type checker has to read. */
const SEE_PROJECT = [
  "import os, site, sys",
  'site.addsitedir(os.environ.get("VIRTUAL_ENV", "") + "/lib/python%d.%d/site-packages" % sys.version_info[:2])',
].join("; ");

/**
 * One program from PyPI, such as a linter, in an environment of its own. It may depend on a release of the project, and
 * its cache holds the project's code, so no agent's workspace ever has it.
 */
export function pythonToolEcosystem(toolchains: Toolchains, cache: string): Ecosystem {
  /** Installs the first of the requests that works. */
  async function install(
    python: Toolchain,
    site: InstallSite,
    requests: Omit<InstallRequest, "constraints" | "indexOptions">[],
  ) {
    const { installer, checkout: cwd, target } = site;
    installer.show(...toolchainMounts(python));
    const manager = await packageManager(null, { python, cwd, cache, installer });
    const folder = join(target, "site");
    for (const request of requests) {
      if (await manager({ ...request, constraints: [], indexOptions: [] }, folder)) return installedPins(folder);
      if (installer.hadOutage) break;
    }
    throw installer.failure();
  }

  return {
    name: "python-tool",
    registries: [pythonRegistries],
    extensions: /(?!)/,
    sections: [],
    homeOf: async () => undefined,
    plans: async () => [],
    builds: async () => [null],

    async resolve({ toolchain, details }, site) {
      const { requirements: wanted, asOf, ...recipe } = ToolPlan.parse(details);
      // Older tools import it without saying so.
      const requirements = asOf < "2023" ? [...wanted, "setuptools<80"] : wanted;
      const requests = [asOf, null].map((date) => ({ requirements, asOf: date }));
      return { packages: await install(await toolchains.get(toolchain), site, requests), details: recipe };
    },

    async replay({ toolchain, packages }, _lock, site) {
      const request = { requirements: packages, asOf: null, exact: true };
      return { packages: await install(await toolchains.get(toolchain), site, [request]) };
    },

    async warm({ details }, { exec }) {
      const { warm } = ToolRecipe.parse(details);
      if (warm) await exec({ argv: warm, seconds: 600 });
    },

    async attach({ toolchain, details }, folder, box) {
      const python = await toolchains.get(toolchain);
      const { program } = ToolRecipe.parse(details);
      const name = `.t${basename(box.inside("env"))}`;
      const host = join(box.host("home"), name);
      const venv = join(box.inside("home"), name);
      const site = join(box.inside("env"), "site");
      const packages = join(host, "lib", `python${python.line}`, "site-packages");
      for (const path of [packages, join(host, "bin"), join(host, "tool")]) await mkdir(path, { recursive: true });
      await writeFile(
        join(host, "pyvenv.cfg"),
        `home = ${dirname(python.program)}\ninclude-system-site-packages = false\n`,
      );
      await writeFile(join(packages, "tool.pth"), `${site}\n${SEE_PROJECT}\n`);
      await symlink(python.program, join(host, "bin/python"));

      const target = join(site, "bin", program);
      const isScript = await isPythonScript(join(folder, "site/bin", program)).catch(() => false);
      const argv = isScript ? [join(venv, "bin/python"), target] : [target];
      const wrapper = `#!/bin/sh\nexec ${argv.map(shellWord).join(" ")} "$@"\n`;
      await writeFile(join(host, "tool", program), wrapper, { mode: 0o755 });
      const variables: Record<string, string> =
        program === "mypy" ? { MYPY_CACHE_DIR: join(box.inside("env"), "cache") } : {};
      return { path: [join(venv, "tool")], variables, mounts: toolchainMounts(python), hidden: [] };
    },
  };
}
