import { isUnder } from "../../common/folders.ts";
import type { Environment, Recipe } from "../../domain/environment.ts";
import type { Limits } from "../../domain/run.ts";
import { checkOut } from "../../repository/trees/checkout.ts";
import type { Complete } from "../../repository/trees/completer.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Attachment, Ecosystem } from "../ecosystems/ecosystem.ts";
import { hold } from "../environments/environment-cap.ts";
import { isOwnFolder } from "../sandboxes/box-folders.ts";
import { type Box, type Exit, type Sandbox, viewOf } from "../sandboxes/sandbox.ts";
import { describeExit } from "../sandboxes/supervise.ts";
import { Services } from "../services/services.ts";
import type { BuiltWorkspace } from "./earlier-builds.ts";
import { Shell, type ShellCommand } from "./shell.ts";

/** One project's environment on this machine. */
export interface InstalledEnvironment {
  recipe: Recipe;
  build: string | null;
  ecosystem: Ecosystem;
  folder: string;
}

export interface WorkspaceRequest {
  editor: TreeEditor;
  treeish: string;
  /** The tree of the commit before it, if the workspace is to have one. */
  before?: string | undefined;
  isReadOnly?: boolean | undefined;
  /** Writes to the environment reach the original. */
  isLasting?: boolean | undefined;
  sandbox: Sandbox;
  /** A box that already has the dependencies. It is used instead of opening one in the sandbox. */
  ready?: { box: Box; attachment: Attachment } | undefined;
  installed: InstalledEnvironment[];
  environment?: Pick<Environment, "variables" | "services" | "tag"> | null | undefined;
  complete?: Complete | undefined;
  /** Called before anything runs in the workspace. */
  beforeSetUp?: ((workspace: BuiltWorkspace) => Promise<void>) | undefined;
  limits: Limits;
  /** For each step of setting up. */
  setupSeconds: number;
  mounts: string[];
  signal: AbortSignal | undefined;
}

interface Project extends Partial<InstalledEnvironment> {
  root: string;
  attachment: Attachment;
}

/** A disposable checkout inside a sandbox, with its dependencies in place. */
export class Workspace extends Shell {
  setupLog = "";
  /** Why a step of setting up failed, if one did. An agent may still work here; tests may not run. */
  buildFailure: string | undefined;
  /** The path and variables of all projects together. The first project's programs and variables win. */
  readonly attachment: Pick<Attachment, "path" | "variables">;
  private isSetUp = false;

  private constructor(
    box: Box,
    readonly tree: Tree,
    readonly projects: Project[],
    private readonly services: Services,
    private readonly request: WorkspaceRequest,
    private readonly held: Disposable,
  ) {
    const { sandbox, limits, signal, mounts, environment } = request;
    const attachments = projects.map(({ attachment }) => attachment);
    const path = attachments.flatMap((attachment) => attachment.path);
    const variables = Object.assign(
      {},
      ...attachments.toReversed().map((attachment) => attachment.variables),
      services.variables,
      environment?.variables,
    );
    super(box, {
      isolation: request.ready ? "sandbox" : sandbox.isolation,
      limits,
      signal,
      path,
      variables,
      laterPath: mounts.flatMap((folder) => [`${folder}/bin`, folder]),
      mounts: [...attachments.flatMap((attachment) => attachment.mounts), ...mounts],
      hidden: attachments.flatMap((attachment) => attachment.hidden),
      isReadOnly: request.isReadOnly,
    });
    this.attachment = { path, variables };
  }

  static async open(request: WorkspaceRequest): Promise<Workspace> {
    const { editor, treeish, installed, ready, environment } = request;
    const folders = installed.map(({ folder }) => folder);
    const box = ready?.box ?? (await request.sandbox.open(folders, request.isLasting));
    const held = hold(folders);
    try {
      const tree = await editor.read(treeish);
      await checkOut(editor, treeish, box.host("repo"), { before: request.before, tag: environment?.tag });
      if (installed[0]) await request.complete?.(box.host("repo"), tree, installed[0].recipe.commit);
      const projects: Project[] = ready ? [{ root: "", attachment: ready.attachment }] : [];
      let missingFolder: string | undefined;
      for (const [index, install] of installed.entries()) {
        const { ecosystem, recipe, folder } = install;
        const { root = "" } = recipe;
        if (!isOwnFolder(box.host("repo"), root)) {
          missingFolder = `The project's folder, ${root}, is gone.`;
          continue;
        }
        const attachment = await ecosystem.attach(recipe, folder, viewOf(box, root, index), tree.within(root));
        projects.push({ ...install, root, attachment });
      }
      const services = await Services.open(box, environment?.services);
      const workspace = new Workspace(box, tree, projects, services, request, held);
      workspace.buildFailure = missingFolder;
      await request.beforeSetUp?.(workspace);
      await workspace.setUp();
      return workspace;
    } catch (error) {
      held[Symbol.dispose]();
      await box[Symbol.asyncDispose]();
      throw error;
    }
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    this.held[Symbol.dispose]();
    await super[Symbol.asyncDispose]();
  }

  /** The services run for as long as a command does, and keep their data from one to the next. */
  override exec(command: ShellCommand): Promise<Exit> {
    return super.exec(this.isSetUp ? this.services.around(command) : command);
  }

  /** The options that make a command run in a folder, with the programs of the project that the folder belongs to. */
  placeOf(folder: string, ecosystem: string | undefined): Pick<ShellCommand, "folder" | "firstPath" | "variables"> {
    const [project] = this.projects
      .filter((other) => isUnder(folder, other.root) && (!ecosystem || other.ecosystem?.name === ecosystem))
      .sort((a, b) => b.root.length - a.root.length);
    if (!project || project === this.projects[0]) return { folder };
    const { path, variables } = project.attachment;
    return { folder, firstPath: path, variables: { ...variables, ...this.request.environment?.variables } };
  }

  /** Where a command with these mounts could read a later release of the project. */
  async exposedCopies(mounts: string[]): Promise<string[]> {
    const all = [...this.request.mounts, ...mounts];
    const copies = await Promise.all(this.projects.map(({ attachment }) => attachment.exposedCopies?.(all) ?? []));
    return [...new Set(copies.flat())];
  }

  private async setUp(): Promise<void> {
    const seconds = this.request.setupSeconds;
    const step = async (name: string, command: ShellCommand) => {
      if (this.buildFailure) return;
      const exit = await super.exec(command);
      this.setupLog += exit.output;
      if (exit.code !== 0) this.buildFailure = Services.failureIn(exit) ?? `${name} ${describeExit(exit)}.`;
    };
    for (const { root, ecosystem, attachment, build } of this.projects) {
      for (const argv of [...(attachment.prepare ?? []), build && ["/bin/sh", "-c", build]])
        if (argv) await step("The build step", { ...this.placeOf(root, ecosystem?.name), argv, seconds });
    }
    if (this.services.exist) await step("Starting the services", this.services.around({ argv: ["true"], seconds }));
    // An agent whose services do not start can still work without them.
    this.isSetUp = !this.buildFailure;
  }
}
