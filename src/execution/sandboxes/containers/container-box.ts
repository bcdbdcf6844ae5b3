import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Scratch } from "../../../core/scratch.ts";
import { shellWord } from "../../../core/words.ts";
import { type Box, type Command, FOLDERS, type Folder } from "../sandbox.ts";
import type { Container, Engine } from "./engine.ts";

export interface BoxPlan extends Pick<Container, "image" | "flags"> {
  inside(folder: Folder): string;
  /** What else a command sees. */
  mountsFor(command: Command): Promise<Container["mounts"]>;
  /** The command gets the image's variables under its own. */
  inherits?: boolean;
  /** The checkout is the image's own, and changes to it last for one command. */
  keepsCheckout?: boolean;
  /** Shell lines to run after each command. */
  after?: string[];
}

/** The container for one command of a box. Its variables go by a file, since any user can read a command line. */
export async function containerFor(root: string, plan: BoxPlan, command: Command, name: string): Promise<Container> {
  const { inside, image, flags, inherits, keepsCheckout, after = [] } = plan;
  const variables = Object.entries(command.env).map(([key, value]) => `${key}=${value}`);
  const line = ["env", ...(inherits ? [] : ["-i"]), ...variables, "/bin/sh", "-c", 'exec "$@"', "sh", ...command.argv];
  const script = [
    `: >${shellWord(join(inside("out"), name))}`,
    line.map(shellWord).join(" "),
    "status=$?",
    ...after,
    "exit $status\n",
  ];
  await writeFile(join(root, "tools", name), script.join("\n"), { mode: 0o600 });
  const own = FOLDERS.filter((folder) => !(keepsCheckout && folder === "repo")).map((folder) => ({
    source: join(root, folder),
    target: inside(folder),
    isWritable: folder !== "tools" && !(folder === "repo" && command.isReadOnly),
  }));
  return {
    ...{
      image,
      flags,
      workdir: inside("repo"),
      script: join(inside("tools"), name),
      memoryMb: command.limits.memoryMb,
    },
    mounts: [...own, ...(await plan.mountsFor(command))],
  };
}

/** A box that starts a container for each command, so that nothing outlives one. */
export function containerBox(engine: Engine, root: Scratch, plan: BoxPlan): Box {
  const host = (folder: Folder) => join(root.path, folder);
  return {
    host,
    inside: plan.inside,
    async exec(command) {
      const name = `.${randomUUID()}`;
      try {
        // Only a command that ran can have removed the mark, and it would have had to look for it.
        return await engine.run(await containerFor(root.path, plan, command, name), command, () =>
          existsSync(join(host("out"), name)),
        );
      } finally {
        await rm(join(host("tools"), name), { force: true });
      }
    },
    [Symbol.asyncDispose]: () => root[Symbol.asyncDispose](),
  };
}
