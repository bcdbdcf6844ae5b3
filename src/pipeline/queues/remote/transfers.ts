import { open } from "node:fs/promises";
import PQueue from "p-queue";
import { z } from "zod";
import { CommitId, Hash, hashData } from "../../../common/hash.ts";
import { memoUnlessFailed } from "../../../common/memo.ts";
import type { Blobs } from "../../../domain/blobs.ts";
import type { Repository } from "../../../repository/repository.ts";
import { addPack, tipsOf, writePack } from "../../../repository/transfer.ts";
import {
  type SubmoduleAndLfsFetcher,
  SubmoduleRoute,
  submoduleStore,
} from "../../../repository/trees/submodule-and-lfs-fetcher.ts";
import { type CallClient, handler } from "./calls.ts";

const CHUNK_BYTES = 2 ** 21;
const Clone = z.object({ repository: z.string(), ofSubmodules: z.boolean() });
const PackRequest = Clone.extend({ wants: z.array(CommitId), haves: z.array(CommitId) });

/** What workers fetch from a coordinator. */
export interface Transferable {
  blobs: Blobs;
  repository(id: string): Promise<Repository>;
  fetcherOf(id: string, clone: Repository): SubmoduleAndLfsFetcher;
}

/** The coordinator's side. Bytes are in Base64. Workers that lack the same commits share one pack in `folder`. */
export function transferHandlers(
  { blobs, repository: cloneNamed, fetcherOf: fetcherFor }: Transferable,
  folder: string,
) {
  const packs = new Map<string, Promise<string>>();
  const cloneOf = async ({ repository, ofSubmodules }: z.infer<typeof Clone>) =>
    ofSubmodules ? submoduleStore(await cloneNamed(repository)) : cloneNamed(repository);
  const fetcherOf = async (id: string) => fetcherFor(id, await cloneNamed(id));
  return {
    putBlob: handler(z.string(), (bytes) => blobs.put(Buffer.from(bytes, "base64"))),
    getBlob: handler(Hash, async (hash) => (await blobs.get(hash)).toString("base64")),
    tips: handler(Clone, async (clone) => tipsOf(await cloneOf(clone))),
    readPack: handler(z.object({ request: PackRequest, offset: z.number().min(0) }), async ({ request, offset }) => {
      const write = async () => writePack(await cloneOf(request), request, folder);
      await using file = await open(await memoUnlessFailed(packs, hashData(request), write));
      const { buffer, bytesRead } = await file.read(Buffer.alloc(CHUNK_BYTES), 0, CHUNK_BYTES, offset);
      return buffer.toString("base64", 0, bytesRead);
    }),
    submodule: handler(z.object({ repository: z.string(), commit: CommitId, trail: SubmoduleRoute }), async (given) =>
      (await fetcherOf(given.repository)).bringSubmodule(given.commit, given.trail),
    ),
    largeFile: handler(z.object({ repository: z.string(), id: Hash, pointer: z.string() }), async (given) =>
      (await (await fetcherOf(given.repository)).largeFile(given.id, given.pointer)).toString("base64"),
    ),
  };
}

/** The worker's side. */
export class Downloads {
  private readonly turns = new PQueue({ concurrency: 1 });

  constructor(private readonly client: Pick<CallClient<ReturnType<typeof transferHandlers>>, "call">) {}

  readonly blobs: Blobs = {
    put: (bytes) => this.client.call("putBlob", Buffer.from(bytes).toString("base64")),
    get: async (hash) => Buffer.from(await this.client.call("getBlob", hash), "base64"),
  };

  /** Gives `target` every commit of the coordinator's clone. */
  async copy(repository: string, target: Repository, ofSubmodules = false): Promise<void> {
    const wants = await target.missingCommits(await this.client.call("tips", { repository, ofSubmodules }));
    if (wants.length === 0) return;
    const request = { repository, ofSubmodules, wants, haves: await tipsOf(target) };
    const read = (offset: number) => this.client.call("readPack", { request, offset });
    await addPack(target, wants, async (offset) => Buffer.from(await read(offset), "base64"));
  }

  /** Copies into a clone that jobs share. They take turns, so that nothing is sent twice. */
  update(repository: string, clone: Repository): Promise<void> {
    return this.turns.add(() => this.copy(repository, clone));
  }

  fetcherOf(repository: string, clone: Repository): SubmoduleAndLfsFetcher {
    return {
      bringSubmodule: async (commit, trail) => {
        await this.client.call("submodule", { repository, commit, trail });
        await this.copy(repository, await submoduleStore(clone), true);
      },
      largeFile: async (id, pointer) =>
        Buffer.from(await this.client.call("largeFile", { repository, id, pointer }), "base64"),
    };
  }
}
