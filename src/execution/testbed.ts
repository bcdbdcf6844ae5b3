import type { Blobs } from "../core/blobs.ts";
import { type Environment, IMAGE, type Recipe } from "../core/environment.ts";
import { Fault } from "../core/errors.ts";
import { named } from "../core/named.ts";
import type { Limits } from "../core/run.ts";
import type { Repository } from "../repository/repository.ts";
import type { TreeEditor } from "../repository/trees/tree-editor.ts";
import type { Ecosystem, Plan } from "./ecosystems/ecosystem.ts";
import type { Environments } from "./environments.ts";
import { runTests, type TestPlan } from "./runners/run-tests.ts";
import type { Runner } from "./runners/runner.ts";
import type { TestRun } from "./runners/test-run.ts";
import type { Images, TaskImage } from "./sandboxes/containers/images.ts";
import type { Sandbox } from "./sandboxes/sandbox.ts";
import type { Shell } from "./shell.ts";
import { Workspace, type WorkspaceRequest } from "./workspace.ts";

export interface TestbedParts {
  ecosystems: Ecosystem[];
  runners: Runner[];
  environments: Environments;
  repository: Repository;
  blobs: Blobs;
  sandbox: Sandbox;
  images?: Images | undefined;
  limits: Limits;
  /** Further host folders that every workspace may read. */
  mounts: string[];
  signal: AbortSignal | undefined;
}

/** Installs one repository's commits, and runs its trees. */
export class Testbed {
  readonly ecosystems: Ecosystem[];
  readonly runners: Runner[];

  constructor(private readonly parts: TestbedParts) {
    this.ecosystems = parts.ecosystems;
    this.runners = parts.runners;
  }

  install(ecosystem: Ecosystem, plan: Plan, commit: string): Promise<Recipe> {
    const { environments, repository, blobs } = this.parts;
    return environments.resolve(ecosystem, plan, repository, commit, blobs);
  }

  async workspace(
    editor: TreeEditor,
    treeish: string,
    environment: Environment | null,
    { setupSeconds = 900, ...more }: Partial<Pick<WorkspaceRequest, "setupSeconds" | "before" | "isReadOnly">> = {},
  ): Promise<Workspace> {
    const { environments, repository, blobs, sandbox, limits, mounts, signal } = this.parts;
    const request = { editor, treeish, ...more, sandbox, limits, setupSeconds, mounts, signal };
    if (!environment) return Workspace.open({ ...request, installed: undefined });
    const { recipe } = environment;
    if (recipe.ecosystem === IMAGE) {
      const ready = await this.images.forAgent(
        { name: recipe.toolchain, workdir: String(recipe.details.workdir) },
        signal,
      );
      return Workspace.open({ ...request, ready, installed: undefined });
    }
    const ecosystem = named(this.ecosystems, environment.recipe.ecosystem, "ecosystem");
    const folder = await environments.open(ecosystem, environment.recipe, repository, blobs);
    return Workspace.open({ ...request, installed: { environment, ecosystem, folder } });
  }

  /** Whether tasks that have an image are to run in it. */
  get hasImages(): boolean {
    return this.parts.images !== undefined;
  }

  /** A place to run commands on an image's own checkout, with the image's variables. */
  async inImage(image: TaskImage, flags: string[]): Promise<Pick<Shell, "box" | "exec"> & AsyncDisposable> {
    const { limits, signal } = this.parts;
    const box = await this.images.forTests(image, flags, signal);
    return {
      box,
      exec: ({ seconds, ...command }) => box.exec({ ...command, env: {}, limits: { ...limits, seconds }, signal }),
      [Symbol.asyncDispose]: () => box[Symbol.asyncDispose](),
    };
  }

  private get images(): Images {
    if (this.parts.images) return this.parts.images;
    throw new Fault("no-engine", "The task runs in a container image, and no container engine runs here.", {
      retry: false,
    });
  }

  /** Runs tests in a fresh workspace, which is gone afterwards. */
  async test(editor: TreeEditor, treeish: string, environment: Environment, plan: TestPlan): Promise<TestRun> {
    await using workspace = await this.workspace(editor, treeish, environment, {
      setupSeconds: Math.max(300, plan.timeoutSeconds),
    });
    return await runTests(workspace, named(this.runners, plan.invocation.runner, "runner"), plan);
  }
}
