import type { Blobs } from "../../../core/blobs.ts";
import type { Budget } from "../../../core/budget.ts";
import type { Repository } from "../../../repository/repository.ts";
import { addPack, tipsOf } from "../../../repository/transfer.ts";
import { type Pointees, submoduleStore } from "../../../repository/trees/pointees.ts";
import type { Calls } from "./calls.ts";
import type { COORDINATOR } from "./protocol.ts";

/** A worker's view of what its coordinator holds. */
export class FromCoordinator {
  /** That of the coordinator's repositories, as of the latest job. */
  revision = 0;
  private readonly synced = new Map<string, { revision: number; done: Promise<void> }>();
  private holds = 0;

  constructor(private readonly calls: Pick<Calls<typeof COORDINATOR>, "ask" | "tell">) {}

  readonly blobs: Blobs = {
    put: (bytes) => this.calls.ask("putBlob", Buffer.from(bytes).toString("base64")),
    get: async (hash) => Buffer.from(await this.calls.ask("getBlob", hash), "base64"),
  };

  /** The command's one budget. Without a limit no call has to wait for leave. */
  budgetOf(id: number, isLimited: boolean): Budget {
    const charge = (cost: number) => this.calls.tell("settle", { id, cost });
    const ask = async (beside?: { ceiling: number | null }) => {
      if (!isLimited) return { settle: charge };
      const hold = this.holds++;
      const isGranted = await this.calls.ask("hold", { id, hold, beside });
      return isGranted ? { settle: (cost: number) => this.calls.tell("settle", { id, hold, cost }) } : undefined;
    };
    return {
      isLimited,
      charge,
      admit: () => ask(),
      reserve: (ceiling) => ask({ ceiling: Number.isFinite(ceiling) ? ceiling : null }),
    };
  }

  /** Gives `clone` every commit of the coordinator's copy. */
  update(repository: string, clone: Repository): Promise<void> {
    const { revision } = this;
    const last = this.synced.get(repository);
    if (last?.revision === revision) return last.done;
    const done = Promise.allSettled([last?.done]).then(() => this.copy(repository, false, clone));
    this.synced.set(repository, { revision, done });
    done.catch(() => this.synced.delete(repository));
    return done;
  }

  /** Like `update`, for the empty repository from which a damaged clone is repaired. */
  copyAll(repository: string, target: Repository): Promise<void> {
    return this.copy(repository, false, target);
  }

  pointeesOf(repository: string, clone: Repository): Pointees {
    return {
      bringSubmodule: async (commit, trail) => {
        await this.calls.ask("submodule", { repository, commit, trail });
        await this.copy(repository, true, await submoduleStore(clone));
      },
      largeFile: async (id, pointer) =>
        Buffer.from(await this.calls.ask("largeFile", { repository, id, pointer }), "base64"),
    };
  }

  private async copy(repository: string, ofSubmodules: boolean, target: Repository): Promise<void> {
    const { calls } = this;
    const wants = await target.lacking(await calls.ask("tips", { repository, ofSubmodules }));
    if (wants.length === 0) return;
    const pack = await calls.ask("pack", { repository, ofSubmodules, wants, haves: await tipsOf(target) });
    await addPack(target, wants, async (offset) =>
      Buffer.from(await calls.ask("readPack", { pack, offset }), "base64"),
    );
  }
}
