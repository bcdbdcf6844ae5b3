import type { Environment } from "../core/environment.ts";
import type { Limits } from "../core/run.ts";
import { checkOut } from "../repository/trees/checkout.ts";
import type { Tree } from "../repository/trees/tree.ts";
import type { TreeEditor } from "../repository/trees/tree-editor.ts";
import type { Attachment, Ecosystem } from "./ecosystems/ecosystem.ts";
import type { Box, Sandbox } from "./sandboxes/sandbox.ts";
import { describeExit } from "./sandboxes/supervise.ts";
import { Shell } from "./shell.ts";

export interface WorkspaceRequest {
  editor: TreeEditor;
  treeish: string;
  /** The tree of the commit before it, if the workspace is to have one. */
  before?: string | undefined;
  isReadOnly?: boolean | undefined;
  sandbox: Sandbox;
  /** A box that comes with its dependencies, in place of one of the sandbox. */
  ready?: { box: Box; attachment: Attachment } | undefined;
  installed: { environment: Environment; ecosystem: Ecosystem; folder: string } | undefined;
  limits: Limits;
  /** For each step of setting up. */
  setupSeconds: number;
  mounts: string[];
  signal: AbortSignal | undefined;
}

/** A disposable checkout inside a sandbox, with its dependencies in place. */
export class Workspace extends Shell {
  setupLog = "";
  /** Why the build step failed, if it did. An agent may still work here; tests may not run. */
  buildFailure: string | undefined;

  private constructor(
    box: Box,
    readonly tree: Tree,
    readonly attachment: Attachment,
    private readonly request: WorkspaceRequest,
  ) {
    const { sandbox, limits, signal, mounts, installed } = request;
    super(box, {
      isolation: request.ready ? "sandbox" : sandbox.isolation,
      limits,
      signal,
      path: attachment.path,
      laterPath: mounts.flatMap((folder) => [`${folder}/bin`, folder]),
      variables: { ...attachment.variables, ...installed?.environment.variables },
      mounts: [...attachment.mounts, ...mounts],
      hidden: attachment.hidden,
      isReadOnly: request.isReadOnly,
    });
  }

  static async open(request: WorkspaceRequest): Promise<Workspace> {
    const { editor, treeish, installed } = request;
    const box = request.ready?.box ?? (await request.sandbox.open(installed?.folder));
    try {
      const tree = await editor.read(treeish);
      await checkOut(editor, treeish, box.host("repo"), request.before);
      const attachment = await installed?.ecosystem.attach(installed.environment.recipe, installed.folder, box, tree);
      const workspace = new Workspace(
        box,
        tree,
        attachment ?? request.ready?.attachment ?? { path: [], variables: {}, mounts: [], hidden: [] },
        request,
      );
      await workspace.setUp();
      return workspace;
    } catch (error) {
      await box[Symbol.asyncDispose]();
      throw error;
    }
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
