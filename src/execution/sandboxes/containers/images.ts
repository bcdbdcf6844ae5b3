import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { listAt } from "../../../common/json.ts";
import { memo } from "../../../common/memo.ts";
import { shellWord } from "../../../common/shell-word.ts";
import { Fault, messageOf } from "../../../domain/errors.ts";
import type { Attachment } from "../../ecosystems/ecosystem.ts";
import { createBoxFolders, insideBox } from "../box-folders.ts";
import { mountView } from "../host-view.ts";
import type { Box, Folder } from "../sandbox.ts";
import { CHORE_LIMITS, CONFINED, type ContainerOptions, containerBox, mountsOf } from "./container-box.ts";
import type { Engine } from "./engine.ts";
import { removeWithCopies } from "./remove-copies.ts";

/** An image that holds a task's checkout, installed. */
export interface TaskImage {
  name: string;
  workdir: string;
  /** Files of the checkout that an agent may not see as the image has them. */
  withheld?: string[];
}

/** The official images exist only for this platform. Other machines emulate it. */
const PLATFORM = "linux/amd64";
const OFFICIAL_PLATFORM = `--platform=${PLATFORM}`;
/** Where the official Python images keep the environment that their scripts activate. */
const CONDA_PATH = ["/opt/miniconda3/envs/testbed/bin", "/opt/conda/envs/testbed/bin"];
/** Where tests find the folders of their box. The image may keep files in its own /tmp. */
const OWN_FOLDER = "/repotrial";
/** This machine's libraries must not get into an image's search paths. */
const SYSTEM_FOLDER = /^(\/usr(\/local)?)?\/(s?bin|lib(64)?|include)$/;

/** Runs tasks in their own images. */
export class Images {
  private hasSharedFolders = false;

  constructor(
    readonly engine: Engine,
    private readonly options: ContainerOptions,
  ) {}

  /**
   * A box for tests, as in the official harness: as root, on the image's own checkout, with the network and no memory
   * limit.
   */
  async forTests({ name, workdir }: TaskImage, flags: string[], signal: AbortSignal | undefined): Promise<Box> {
    const image = await this.provide(name, signal);
    return containerBox(this.engine, await createBoxFolders(this.options.folder), {
      image,
      flags: [OFFICIAL_PLATFORM, "--user=0:0", ...flags],
      inherits: true,
      copiedTo: OWN_FOLDER,
      isUnlimited: true,
      inside: (folder) => (folder === "repo" ? workdir : join(OWN_FOLDER, folder)),
      mountsFor: async () => [],
    });
  }

  /**
   * A box for an agent: without the network, and on a copy of the image's checkout that keeps what was built there.
   * The git history, which may hold the fix, is removed.
   */
  async forAgent(
    { name, workdir, withheld = [] }: TaskImage,
    signal: AbortSignal | undefined,
  ): Promise<{ box: Box; attachment: Attachment }> {
    const { engine, options } = this;
    const image = await this.provide(name, signal);
    const root = await createBoxFolders(options.folder);
    try {
      await using source = await engine.create({
        image,
        flags: [OFFICIAL_PLATFORM],
        mounts: [],
        workdir: "/",
        script: "-",
        memoryMb: 64,
      });
      await engine.ask(["cp", `${source.name}:${workdir}/.`, join(root.path, "repo")], { signal });
      await rm(join(root.path, "repo/.git"), { recursive: true, force: true });
      await removeWithCopies(join(root.path, "repo"), withheld);
    } catch (error) {
      await root[Symbol.asyncDispose]();
      throw error;
    }
    const inside = (folder: Folder) => (folder === "repo" ? workdir : insideBox(folder));
    const writableFolders = (["repo", "home", "tmp", "out", "env"] as const)
      .map((folder) => shellWord(inside(folder)))
      .join(" ");
    const missingByPaths = new Map<string, Promise<string[]>>();
    /**
     * Only paths that the image lacks are mounted: this machine's Node or Python would change what the tests run on.
     */
    const missingInImage = (paths: string[]) =>
      memo(missingByPaths, paths.join("\n"), async () => {
        const script = 'for path; do [ -e "$path" ] || echo "$path"; done';
        const argv = ["/bin/sh", "-c", script, "sh", ...paths];
        const { output } = await box.exec({ argv, env: {}, limits: CHORE_LIMITS });
        return paths.filter((path) => output.split("\n").includes(path) && !SYSTEM_FOLDER.test(path));
      });
    const box: Box = containerBox(engine, root, {
      image,
      inside,
      flags: [OFFICIAL_PLATFORM, "--user=0:0", ...CONFINED],
      async mountsFor({ mounts = [], hidden = [] }) {
        const shown = mounts.length > 0 ? await missingInImage(mounts) : [];
        return mountsOf(mountView(shown, [...options.hidden, ...hidden], []), root.path);
      },
      // Files that root wrote go back to the user, who could otherwise neither read nor remove them.
      after: [`chown -hR --reference=${shellWord(inside("tools"))} ${writableFolders} 2>/dev/null`],
    });
    await this.requireSharedFolders(box, signal);
    const declared = listAt(await engine.inspect("image", image), "Config.Env").map((line) =>
      String(line).split(/=(.*)/s, 2),
    );
    const { PATH = "", ...variables }: Record<string, string> = Object.fromEntries(declared);
    // Git would refuse a checkout that is not root's.
    const gitTrust = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: workdir };
    const path = [...CONDA_PATH, ...PATH.split(":").filter(Boolean)];
    return {
      box,
      attachment: {
        path,
        variables: { LANG: "C.UTF-8", ...variables, ...gitTrust, HOME: inside("home") },
        mounts: [],
        hidden: [],
      },
    };
  }

  /**
   * An engine in a virtual machine, or on another one, sees only some of our folders. That must show before a model is
   * called, and not at the agent's first command. A box that fails is disposed of.
   */
  private async requireSharedFolders(box: Box, signal: AbortSignal | undefined): Promise<void> {
    if (this.hasSharedFolders) return;
    let problem: string;
    try {
      const argv = ["touch", join(box.inside("out"), "shared")];
      problem = (await box.exec({ argv, env: {}, limits: CHORE_LIMITS, signal })).output;
    } catch (error) {
      problem = messageOf(error);
    }
    if (existsSync(join(box.host("out"), "shared"))) {
      this.hasSharedFolders = true;
      return;
    }
    await box[Symbol.asyncDispose]();
    signal?.throwIfAborted();
    const { engine, options } = this;
    const message = `An agent cannot work in the task's image: ${engine.name} cannot run a command that writes to ${options.folder}.`;
    const remedy = "If the engine runs in a virtual machine, share that folder with it, or move REPOTRIAL_CACHE.";
    throw new Fault("sandbox-failed", `${message} ${remedy} ${problem}`.trim());
  }

  private async provide(name: string, signal: AbortSignal | undefined): Promise<string> {
    try {
      return await this.engine.provide(name, { platform: PLATFORM, signal });
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      const remedy = "With `official.images: false`, an environment is built instead.";
      throw new Fault(error.code, `${error.message} ${remedy}`, error);
    }
  }
}
