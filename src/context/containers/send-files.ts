import { existsSync, realpathSync } from "node:fs";
import { memo } from "../../common/memo.ts";
import { UserError } from "../../domain/errors.ts";
import { diskUse } from "../../system/disk-use.ts";
import { copiesUnder, type FileCopy } from "../../system/file-copies.ts";

const LARGEST_GB = 1;
const BATCH_BYTES = 2 ** 22;

/** Copies files and folders of this machine to the same paths in a container, each once. */
export class FileSender {
  private readonly sent = new Map<string, Promise<void>>();
  private readonly hidden: string[];

  /** The folders in `hidden` arrive empty. */
  constructor(
    private readonly deliver: (copies: FileCopy[]) => Promise<void>,
    hidden: string[],
  ) {
    this.hidden = hidden.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  }

  async send(paths: string[]): Promise<void> {
    for (const path of paths.filter((path) => existsSync(path))) {
      const real = realpathSync(path);
      await memo(this.sent, real, () => this.sendAllUnder(real));
      if (real !== path) await memo(this.sent, path, () => this.deliver([{ path, mode: 0, link: real }]));
    }
  }

  private async sendAllUnder(path: string): Promise<void> {
    if (diskUse(path) > LARGEST_GB * 1e9) {
      const message = `${path} is larger than ${LARGEST_GB} GB, and would be copied into the container for each command.`;
      throw new UserError("large-mount", message, "Mount only what is needed, or put it into the project's image.");
    }
    let batch: FileCopy[] = [];
    let bytes = 0;
    for await (const copy of copiesUnder(path, this.hidden)) {
      batch.push(copy);
      bytes += copy.path.length + (copy.content?.length ?? 0);
      if (bytes < BATCH_BYTES) continue;
      await this.deliver(batch);
      batch = [];
      bytes = 0;
    }
    await this.deliver(batch);
  }
}
