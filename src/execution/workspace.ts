import type { Environment } from "../core/environment.ts";
import type { Limits } from "../core/run.ts";
import { checkOut } from "../repository/trees/checkout.ts";
import type { Tree } from "../repository/trees/tree.ts";
import type { TreeEditor } from "../repository/trees/tree-editor.ts";
import type { Attachment, Ecosystem } from "./ecosystems/ecosystem.ts";
import { requireFreeSpace } from "./sandboxes/box-folders.ts";
import type { Box, Command, Exit, Sandbox } from "./sandboxes/sandbox.ts";
import { describeExit } from "./sandboxes/supervise.ts";

export interface WorkspaceRequest {
  editor: TreeEditor;
  treeish: string;
  sandbox: Sandbox;
  installed: { environment: Environment; ecosystem: Ecosystem; folder: string } | undefined;
  limits: Limits;
  /** For each step of setting up. */
  setupSeconds: number;
  mounts: string[];
  signal: AbortSignal | undefined;
}

export interface WorkspaceCommand extends Pick<Command, "argv" | "stdin" | "stalled" | "onOutput" | "mounts"> {
  seconds: number;
  variables?: Record<string, string>;
  /** Folders to search after the toolchain's. */
  path?: string[];
}

const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];

/** A disposable checkout inside a sandbox, with its dependencies in place. */
export class Workspace implements AsyncDisposable {
  setupLog = "";
  /** Why the build step failed, if it did. An agent may still work here; tests may not run. */
  buildFailure: string | undefined;

  private constructor(
    readonly box: Box,
    readonly tree: Tree,
    private readonly attachment: Attachment,
    private readonly request: WorkspaceRequest,
  ) {}

  static async open(request: WorkspaceRequest): Promise<Workspace> {
    const { editor, treeish, installed } = request;
    const box = await request.sandbox.open(installed?.folder);
    try {
      const tree = await editor.read(treeish);
      await checkOut(editor, treeish, box.host("repo"));
      const attachment = await installed?.ecosystem.attach(installed.environment.recipe, installed.folder, box, tree);
      const workspace = new Workspace(
        box,
        tree,
        attachment ?? { path: [], variables: {}, mounts: [], hidden: [] },
        request,
      );
      await workspace.setUp();
      return workspace;
    } catch (error) {
      await box[Symbol.asyncDispose]();
      throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.box[Symbol.asyncDispose]();
  }

  /** Runs a command in the checkout. It inherits no variable from us. */
  async exec({ seconds, variables, path = [], mounts = [], ...command }: WorkspaceCommand): Promise<Exit> {
    const { box, attachment, request } = this;
    const own = request.mounts.flatMap((folder) => [`${folder}/bin`, folder]);
    const exit = await box.exec({
      ...command,
      env: {
        PATH: [...attachment.path, ...path, ...own, ...SYSTEM_PATH].join(":"),
        HOME: box.inside("home"),
        TMPDIR: box.inside("tmp"),
        USER: "user",
        LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
        TZ: "UTC",
        ...attachment.variables,
        ...request.installed?.environment.variables,
        ...variables,
      },
      limits: { ...request.limits, seconds },
      mounts: [...attachment.mounts, ...request.mounts, ...mounts],
      hidden: attachment.hidden,
      signal: request.signal,
    });
    if (exit.code !== 0) await requireFreeSpace(box.host("out"));
    return exit;
  }

  /** Where a command with these mounts could read a later release of the project. */
  exposedCopies(mounts: string[]): string[] {
    return this.attachment.exposedCopies?.([...this.request.mounts, ...mounts]) ?? [];
  }

  private async setUp(): Promise<void> {
    const build = this.request.installed?.environment.build;
    for (const argv of [this.attachment.prepare, build ? ["/bin/sh", "-c", build] : undefined]) {
      if (!argv || this.buildFailure) continue;
      const exit = await this.exec({ argv, seconds: this.request.setupSeconds });
      this.setupLog += exit.output;
      if (exit.code !== 0) this.buildFailure = `The build step ${describeExit(exit)}.`;
    }
  }
}
