import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { entriesOf } from "../../../system/host-paths.ts";
import { withoutUserInfo } from "../../../system/redact.ts";
import { removeTree } from "../../../system/scratch.ts";
import { tableAt, textsAt } from "../../project-files/config-files.ts";
import { assetPath } from "../../workspace/assets.ts";
import type { InstallSite, Resolution } from "../ecosystem.ts";
import { type Toolchain, toolchainMounts } from "../toolchains.ts";
import { runtimeRequirements } from "./dependencies.ts";
import { minorOf } from "./interpreters.ts";
import { type InstallRequest, type PackageManager, packageManager, pipInNewVenv } from "./package-manager.ts";
import { type PythonProject, readProject } from "./project.ts";
import { fromIndex, loosened, nameOrAddress, normalName, requiredExtras, requiredName } from "./requirement.ts";
import { pathTo, siblingsOf } from "./siblings.ts";
import { installedPins, uninstall } from "./site-packages.ts";
import { backendVariables } from "./workspace-venv.ts";

const lines = z.array(z.string());

export const PythonPlan = z.object({
  requirements: lines,
  constraints: lines,
  extras: lines,
  indexOptions: lines,
  asOf: z.string().nullable(),
  installer: z.string().nullable(),
  command: z.string().nullable(),
  /** Names of distributions, or the addresses of those without one. */
  omitted: lines.optional(),
});
export type PythonPlan = z.infer<typeof PythonPlan>;

export const PythonRecipe = z.object({
  /** The build backend and what it needs, kept apart from the packages that tests see. */
  build: lines,
  indexOptions: lines,
  installer: z.string().nullable(),
  command: z.string().nullable(),
  project: z.string(),
  /** The other packages of the repository that it needs, each with the path to it. */
  siblings: z.record(z.string(), z.string()),
});

const BackendAnswer = z.object({ name: z.string().nullable(), requires: lines, buildRequires: lines });

/** An environment is two plain folders of packages: `site` for the tests, and `build` for the project's backend. */
export class PythonInstall {
  private manager: Promise<PackageManager> | undefined;

  constructor(
    private readonly python: Toolchain,
    private readonly site: InstallSite,
    private readonly cache: string,
    private readonly preferred: string | null,
  ) {
    site.installer.show(...toolchainMounts(python), assetPath("python"));
  }

  async resolve(plan: PythonPlan): Promise<Resolution> {
    const { tree } = this.site;
    const project = await readProject(tree);
    const siblings = await siblingsOf(tree);
    const declared = await this.installBackend(project, plan, []);
    const name = normalName(declared.name ?? project.name ?? "");
    siblings.delete(name);
    const requirements = [...plan.requirements, ...declaredRequirements(declared.requires, plan, name)];
    const usedSiblings = new Map<string, PythonProject>();
    // A required sibling comes from the workspace, and only its own requirements are installed.
    const addSibling = (line: string) => {
      const wanted = requiredName(line);
      const extras = requiredExtras(line);
      const sibling = siblings.get(wanted);
      if (!sibling) return;
      usedSiblings.set(wanted, sibling);
      const requires = [...runtimeRequirements(sibling), ...staticExtras(sibling.pyproject)];
      const needs = declaredRequirements(requires, { requirements: [], extras }, wanted);
      for (const need of needs.filter((other) => !requirements.includes(other))) {
        requirements.push(need);
        addSibling(need);
      }
    };
    for (const line of [...requirements]) addSibling(line);

    if (plan.command) await this.runCommand(plan.command);
    else {
      // Until Python 3.12 every virtual environment had setuptools, and projects rely on it without saying so.
      const implied = minorOf(this.python.line) < 12 ? ["setuptools"] : [];
      const fromRegistry = (list: string[]) =>
        list
          .filter(
            (line) => requiredName(line) !== name && !siblings.has(requiredName(line)) && !line.includes("@ file:"),
          )
          .filter((line) => !plan.omitted?.includes(nameOrAddress(line)));
      const request = {
        ...plan,
        requirements: fromRegistry([...requirements, ...implied]),
        constraints: fromRegistry(plan.constraints),
      };
      if (!(await this.installWithFallbacks(request, "site"))) throw this.site.installer.failure();
    }
    // A test dependency may have pulled in a release of the project. The workspace's code takes its place.
    for (const pin of await installedPins(this.folder("site"))) addSibling(pin);
    for (const local of [name, ...usedSiblings.keys()]) await uninstall(this.folder("site"), local);
    const withOtherBackend = [...usedSiblings.values()].filter(({ backend }) =>
      backend?.requires.some((line) => !project.backend?.requires.includes(line)),
    );
    if (withOtherBackend.length > 0) await this.installBackend(project, plan, withOtherBackend);

    const details: z.infer<typeof PythonRecipe> = {
      build: await installedPins(this.folder("build")),
      indexOptions: plan.indexOptions.map(withoutUserInfo),
      installer: plan.installer,
      command: plan.command,
      project: name,
      siblings: Object.fromEntries(
        [...usedSiblings].map(([siblingName, sibling]) => [siblingName, pathTo(tree, sibling)]),
      ),
    };
    return { packages: await installedPins(this.folder("site")), details, omitted: plan.omitted };
  }

  async replay(packages: string[], details: z.infer<typeof PythonRecipe>): Promise<string[]> {
    const exactly = async (requirements: string[], folder: string) => {
      const request = { requirements, constraints: [], indexOptions: details.indexOptions, asOf: null, exact: true };
      if (!(await this.install(request, folder))) throw this.site.installer.failure();
    };
    await exactly(details.build, "build");
    await (details.command ? this.runCommand(details.command) : exactly(packages, "site"));
    for (const name of [details.project, ...Object.keys(details.siblings)]) await uninstall(this.folder("site"), name);
    return installedPins(this.folder("site"));
  }

  /**
   * Installs the build backends of the project and of `siblings`, and asks what the project needs, since a setup script
   * can compute that.
   */
  private async installBackend(
    project: PythonProject,
    plan: PythonPlan,
    siblings: PythonProject[],
  ): Promise<z.infer<typeof BackendAnswer>> {
    const requirements = [...new Set([project, ...siblings].flatMap(({ backend }) => backend?.requires ?? []))];
    const request = { ...plan, constraints: [], requirements, omitted: undefined };
    if (!(await this.installWithFallbacks(request, "build"))) throw this.site.installer.failure();
    let declared = await this.inspect(project);
    const asked = [...declared.buildRequires];
    for (const sibling of new Map(siblings.map((other) => [other.backend?.name, other])).values())
      asked.push(...(await this.inspect(sibling)).buildRequires);
    const present = (await installedPins(this.folder("build"))).map(requiredName);
    if (asked.some((line) => !present.includes(requiredName(line)))) {
      await this.installWithFallbacks({ ...request, requirements: [...requirements, ...asked] }, "build");
      declared = await this.inspect(project);
    }
    return declared.name ? declared : { ...declared, requires: staticExtras(project.pyproject) };
  }

  private async inspect(project: PythonProject): Promise<z.infer<typeof BackendAnswer>> {
    const { checkout, installer, tree } = this.site;
    const { backend } = project;
    const cwd = join(checkout, pathTo(tree, project));
    const answer = join(checkout, ".repotrial-inspection.json");
    const options = JSON.stringify({ backend, buildFolder: this.folder("build"), answer });
    const argv = [this.python.program, "-B", "-S", assetPath("python/repotrial_backend.py"), "inspect", options];
    if (!backend || (await installer.attempt(argv, { cwd, env: backendVariables(backend) })) === undefined)
      return { name: null, requires: [], buildRequires: [] };
    return BackendAnswer.parse(JSON.parse(await readFile(answer, "utf8")));
  }

  /**
   * Tries the request, and then gives up addresses, the date, the lock, and all versions in turn. A registry may have
   * no publication dates, and a pinned version may be gone.
   */
  private async installWithFallbacks(request: InstallRequest, folder: string): Promise<boolean> {
    const loose = request.requirements.map(loosened);
    const steps = [
      request,
      { ...request, requirements: request.requirements.flatMap(fromIndex) },
      ...(request.constraints.length > 0 ? [{ ...request, asOf: null }] : []),
      { ...request, constraints: [] },
      { ...request, constraints: [], asOf: null },
      { ...request, constraints: [], requirements: loose },
    ];
    for (const step of new Set(steps.map((relaxed) => JSON.stringify(relaxed)))) {
      if (await this.install(JSON.parse(step) as InstallRequest, folder)) return true;
      if (this.site.installer.hadOutage) break;
    }
    return false;
  }

  private async install(request: InstallRequest, folder: string): Promise<boolean> {
    await removeTree(this.folder(folder));
    await mkdir(this.folder(folder));
    if (request.requirements.length === 0) return true;
    const { checkout: cwd, installer } = this.site;
    this.manager ??= packageManager(this.preferred, { python: this.python, cwd, cache: this.cache, installer });
    return (await this.manager)(request, this.folder(folder));
  }

  /** Runs the user's own install step in a new virtual environment, and keeps what it put there. */
  private async runCommand(command: string): Promise<void> {
    const { checkout: cwd, installer } = this.site;
    const venv = join(cwd, "..", "venv");
    await pipInNewVenv(this.python, venv, installer);
    const env = { VIRTUAL_ENV: venv, UV_PROJECT_ENVIRONMENT: venv, PATH: `${join(venv, "bin")}:${process.env.PATH}` };
    await installer.runLine(command, { cwd, env });
    const packages = join(venv, "lib", `python${this.python.line}`, "site-packages");
    await cp(packages, this.folder("site"), { recursive: true, preserveTimestamps: true });
    await cp(join(venv, "bin"), join(this.folder("site"), "bin"), {
      recursive: true,
      filter: (path) => !/\/bin\/(python|activate)[^/]*$/i.test(path),
    });
    for (const link of entriesOf(this.folder("site")).filter((path) => /\.(pth|egg-link)$/.test(path))) {
      if ((await readFile(link, "utf8")).includes(cwd)) await writeFile(link, "");
    }
  }

  private folder(name: string): string {
    return join(this.site.target, name);
  }
}

const EXTRA = /extra\s*==\s*["']([^"']+)["']/g;

/** Those of the project's `Requires-Dist` lines that hold for the wanted extras, which may name further extras. */
function declaredRequirements(
  declared: string[],
  plan: Pick<PythonPlan, "extras" | "requirements">,
  project: string,
): string[] {
  const ownExtras = (list: string[]) => list.filter((line) => requiredName(line) === project).flatMap(requiredExtras);
  const extras = new Set([...plan.extras, ...ownExtras(plan.requirements)]);
  const extrasOf = (line: string) => [...line.matchAll(EXTRA)].map(([, name = ""]) => normalName(name));
  for (const extra of extras) {
    for (const further of ownExtras(declared.filter((line) => extrasOf(line).includes(extra)))) extras.add(further);
  }
  return declared
    .filter((line) => extrasOf(line).length === 0 || extrasOf(line).some((extra) => extras.has(extra)))
    .map((line) => line.replace(EXTRA, 'python_version >= "3"'));
}

/** The extras in `pyproject.toml` as `Requires-Dist` lines, for a project whose backend cannot report them. */
function staticExtras(pyproject: PythonProject["pyproject"]): string[] {
  const table = tableAt(pyproject, "project", "optional-dependencies");
  return Object.keys(table).flatMap((extra) =>
    textsAt(table, extra).map((line) => {
      const [requirement, marker] = line.split(";");
      return `${requirement} ; ${marker ? `(${marker}) and ` : ""}extra == "${extra}"`;
    }),
  );
}
