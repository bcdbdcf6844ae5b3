import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { listAt } from "../../common/json.ts";
import { count } from "../../common/words.ts";
import type { Blobs } from "../../domain/blobs.ts";
import { type Environment, IMAGE, type Install, installsOf, type Recipe } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import { named } from "../../domain/named.ts";
import type { ReportActivity } from "../../domain/progress.ts";
import type { Limits } from "../../domain/run.ts";
import type { Repository } from "../../repository/repository.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Ecosystem, InstallPlan } from "../ecosystems/ecosystem.ts";
import type { Environments, InstallOrigin, InstallResources } from "../environments/environments.ts";
import { OutwardLinks } from "../installs/outward-links.ts";
import { runTests, type TestPlan } from "../runners/run-tests.ts";
import type { Runner } from "../runners/runner.ts";
import type { TestRun } from "../runners/test-run.ts";
import type { Images, TaskImage } from "../sandboxes/containers/images.ts";
import { type Sandbox, viewOf } from "../sandboxes/sandbox.ts";
import type { KnownLosses } from "../validation/known-losses.ts";
import type { SharedSuites } from "../validation/shared-suites.ts";
import type { SlowSuites } from "../validation/slow-suites.ts";
import { EarlierBuilds } from "./earlier-builds.ts";
import type { Shell } from "./shell.ts";
import { type InstalledEnvironment, Workspace, type WorkspaceRequest } from "./workspace.ts";

export interface TestbedParts {
  ecosystems: Ecosystem[];
  runners: Runner[];
  environments: Environments;
  repository: Repository;
  blobs: Blobs;
  sandbox: Sandbox;
  images?: Images | undefined;
  complete?: WorkspaceRequest["complete"];
  slowSuites: SlowSuites;
  knownLosses: KnownLosses;
  sharedSuites: SharedSuites;
  /** If set, any use of an environment throws this error. */
  refusal?: Error | undefined;
  limits: Limits;
  /** Further host folders that every workspace may read. */
  mounts: string[];
  report: ReportActivity;
  signal: AbortSignal | undefined;
}

/** Installs one repository's commits, and runs its trees. */
export class Testbed {
  readonly ecosystems: Ecosystem[];
  readonly runners: Runner[];
  readonly slowSuites: SlowSuites;
  readonly knownLosses: KnownLosses;
  readonly sharedSuites: SharedSuites;
  private readonly supplier: InstallResources;
  private builds: EarlierBuilds | undefined;

  constructor(private readonly parts: TestbedParts) {
    const { ecosystems, runners, repository, blobs, complete, report } = parts;
    this.ecosystems = ecosystems;
    this.runners = runners;
    this.slowSuites = parts.slowSuites;
    this.knownLosses = parts.knownLosses;
    this.sharedSuites = parts.sharedSuites;
    this.supplier = { repository, blobs, complete, report, warm: (...args) => this.warm(...args) };
  }

  async install(ecosystem: Ecosystem, plan: InstallPlan, origin: InstallOrigin): Promise<Recipe> {
    if (this.parts.refusal) throw this.parts.refusal;
    return this.parts.environments.resolve(ecosystem, plan, origin, this.supplier);
  }

  async workspace(
    editor: TreeEditor,
    treeish: string,
    environment: Environment | null,
    options: Partial<Pick<WorkspaceRequest, "setupSeconds" | "before" | "isReadOnly" | "beforeSetUp">> = {},
  ): Promise<Workspace> {
    const request = { ...this.requestFor(editor, treeish), ...options };
    if (environment?.recipe.ecosystem === IMAGE) {
      const { toolchain: name, details } = environment.recipe;
      const withheld = listAt(details, "withheld").map(String);
      this.parts.report("getting its image ready");
      const ready = await this.images.forAgent({ name, workdir: String(details.workdir), withheld }, request.signal);
      return Workspace.open({ ...request, ready });
    }
    const installed: InstalledEnvironment[] = [];
    for (const install of environment ? installsOf(environment) : [])
      installed.push(await this.installedFor(install, editor, treeish));
    const isBuilt = installed.some(({ build }) => build !== null);
    this.parts.report(isBuilt ? "building the project" : "setting up a workspace");
    const workspace = await Workspace.open({ ...request, installed, environment });
    this.parts.report("working");
    return workspace;
  }

  /** Whether tasks that have an image are to run in it. */
  get hasImages(): boolean {
    return this.parts.images !== undefined;
  }

  /** A place to run commands on an image's own checkout, with the image's variables. */
  async inImage(image: TaskImage, flags: string[]): Promise<Pick<Shell, "box" | "exec"> & AsyncDisposable> {
    const { limits, signal } = this.parts;
    this.parts.report("getting its image ready");
    const box = await this.images.forTests(image, flags, signal);
    this.parts.report("running the tests in its image");
    return {
      box,
      exec: ({ seconds, ...command }) => box.exec({ ...command, env: {}, limits: { ...limits, seconds }, signal }),
      [Symbol.asyncDispose]: () => box[Symbol.asyncDispose](),
    };
  }

  /** Until it is disposed of, runs of tests that name the same `side` share what was compiled. */
  shareBuilds(): AsyncDisposable | undefined {
    if (this.builds?.isOpen) return undefined;
    this.builds = new EarlierBuilds();
    return this.builds;
  }

  /** The next run of each side starts with nothing compiled, as a grade does. */
  async forgetBuilds(): Promise<void> {
    await this.builds?.forget();
  }

  /** Runs tests in a fresh workspace. */
  async test(editor: TreeEditor, tree: string, environment: Environment, plan: TestPlan, side = ""): Promise<TestRun> {
    const builds = side && this.builds?.isOpen ? this.builds : undefined;
    const workspace = await this.workspace(editor, tree, environment, {
      setupSeconds: Math.max(300, plan.timeoutSeconds),
      beforeSetUp: builds && ((next) => builds.handTo(side, next)),
    });
    try {
      this.parts.report(`running ${count(plan.files.length, "test file")}`);
      return await runTests(workspace, this.runners, plan);
    } finally {
      this.parts.report("working");
      await (builds ? builds.keep(side, workspace) : workspace[Symbol.asyncDispose]());
    }
  }

  private get images(): Images {
    if (this.parts.images) return this.parts.images;
    throw new Fault("no-engine", "The task runs in a container image, and no container engine runs here.", {
      retry: false,
    });
  }

  private requestFor(editor: TreeEditor, treeish: string): WorkspaceRequest {
    const { sandbox, limits, mounts, signal, complete } = this.parts;
    return { editor, treeish, sandbox, limits, mounts, signal, complete, setupSeconds: 900, installed: [] };
  }

  /** If the change altered the dependencies, a tree gets those that its own manifests ask for. */
  private async installedFor(install: Install, editor: TreeEditor, treeish: string): Promise<InstalledEnvironment> {
    if (this.parts.refusal) throw this.parts.refusal;
    const { recipe: newer, older, build } = install;
    const withTools = this.ecosystems.flatMap((one) => (one.tools ? [one, one.tools] : one));
    const ecosystem = named(withTools, newer.ecosystem, "ecosystem");
    const tree = older && (await editor.read(treeish)).within(newer.root ?? "");
    const recipe = tree && !(await ecosystem.admits?.(newer, tree, tree)) ? older : newer;
    return { recipe, build, ecosystem, folder: await this.parts.environments.open(ecosystem, recipe, this.supplier) };
  }

  /** Precompiles the dependencies. This runs in the sandbox, since compiler output depends on the workspace's paths. */
  private async warm(
    ecosystem: Ecosystem,
    recipe: Recipe,
    folder: string,
    earlier: string | undefined,
    sandbox: Sandbox,
  ): Promise<void> {
    if (!ecosystem.warm) return;
    this.parts.report("compiling the dependencies");
    await using editor = await TreeEditor.open(this.parts.repository);
    const installed = [{ recipe, build: null, ecosystem, folder }];
    await using workspace = await Workspace.open({
      ...this.requestFor(editor, recipe.commit),
      installed,
      sandbox,
      isLasting: true,
    });
    const { root = "" } = recipe;
    // The build scripts of dependencies write to the environment, and the ecosystem goes on to read and remove files there.
    const links = new OutwardLinks(folder);
    await ecosystem.warm(recipe, {
      box: viewOf(workspace.box, root),
      tree: workspace.tree.within(root),
      async inherit(name) {
        const options = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };
        if (earlier)
          await cp(join(earlier, name), join(folder, name), options).catch(() =>
            rm(join(folder, name), { recursive: true, force: true }),
          );
        links.takeOut();
      },
      async exec(command) {
        links.putBack();
        const exit = await workspace.exec({ folder: root, ...command });
        links.takeOut();
        return exit;
      },
    });
    links.putBack();
  }
}
