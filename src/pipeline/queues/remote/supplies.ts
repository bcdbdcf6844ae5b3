import { open } from "node:fs/promises";
import type { Blobs } from "../../../core/blobs.ts";
import { hashData } from "../../../core/hash.ts";
import { memoUnlessFailed } from "../../../core/memo.ts";
import { type Scratch, scratch } from "../../../core/scratch.ts";
import type { Clones } from "../../../repository/clones.ts";
import { tipsOf, writePack } from "../../../repository/transfer.ts";
import { type Pointees, submoduleStore } from "../../../repository/trees/pointees.ts";
import type { Handlers } from "./calls.ts";
import type { COORDINATOR } from "./protocol.ts";

const CHUNK_BYTES = 2 ** 21;

type Served = Omit<Handlers<typeof COORDINATOR>, "emit" | "hold" | "settle" | "leave">;

/** What a coordinator holds, and workers come for. */
export interface Stock {
  blobs: Blobs;
  clones: Clones;
  pointeesOf(repository: string): Pointees;
  /** Where packs are kept while they are sent. */
  folder: string;
}

/** Answers the workers' calls for blobs and repositories. Workers that lack the same commits share one pack. */
export function suppliesOf({ blobs, clones, pointeesOf, folder }: Stock): { handlers: Served } & AsyncDisposable {
  const packs = new Map<string, Promise<string>>();
  let work: Promise<Scratch> | undefined;
  const storeOf = async ({ repository, ofSubmodules }: { repository: string; ofSubmodules: boolean }) =>
    ofSubmodules ? submoduleStore(clones.get(repository)) : clones.get(repository);

  return {
    handlers: {
      putBlob: (bytes) => blobs.put(Buffer.from(bytes, "base64")),
      getBlob: async (hash) => (await blobs.get(hash)).toString("base64"),
      tips: async (store) => tipsOf(await storeOf(store)),
      async pack(request) {
        const name = hashData(request);
        work ??= scratch(folder);
        const { path } = await work;
        await memoUnlessFailed(packs, name, async () => writePack(await storeOf(request), request, path));
        return name;
      },
      async readPack({ pack, offset }) {
        const file = await open((await packs.get(pack)) ?? "");
        const { buffer, bytesRead } = await file
          .read(Buffer.alloc(CHUNK_BYTES), 0, CHUNK_BYTES, offset)
          .finally(() => file.close());
        return buffer.toString("base64", 0, bytesRead);
      },
      submodule: ({ repository, commit, trail }) => pointeesOf(repository).bringSubmodule(commit, trail),
      largeFile: async ({ repository, id, pointer }) =>
        (await pointeesOf(repository).largeFile(id, pointer)).toString("base64"),
    },
    [Symbol.asyncDispose]: async () => (await work?.catch(() => {}))?.[Symbol.asyncDispose](),
  };
}
