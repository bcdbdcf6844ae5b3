import type { HostNeeds } from "../../agents/agent.ts";
import type { Fields } from "../../common/json.ts";
import type { ImageConfig } from "../../execution/containers/container-system.ts";
import type { CachedReply } from "../../models/reply-cache.ts";
import type { JobOrder, SentJobs } from "../../pipeline/queues/container/job-calls.ts";
import type { Tunnel } from "../../pipeline/queues/container/tunnel.ts";
import type { transferHandlers } from "../../pipeline/queues/remote/transfers.ts";
import type { Settings } from "../../settings/settings.ts";
import type { FileCopy } from "../../system/file-copies.ts";

/** What a container is told first. All of it lasts for one command. */
export interface ContainerTerms {
  settings: Pick<Settings, "prices" | "priceList" | "retries" | "limits" | "cacheGb">;
  /** How many jobs run at once. The default follows the engine's cores. */
  jobs: number | undefined;
  mounts: string[];
  home: string;
  variables: Record<string, string>;
  /** The user's registry settings, by their path in an install's home. */
  registryFiles: Record<string, string>;
  projectImage: (ImageConfig & { name: string; id: string }) | undefined;
}

/** What the host asks of a container. */
export type ContainerCalls = Tunnel["handlers"] & {
  start(terms: ContainerTerms): Promise<void>;
  copy(copies: FileCopy[]): Promise<void>;
  setVariables(variables: Record<string, string>): void;
  /** Makes an agent ready to start, once its files are copied. */
  prepareAgent(needs: Pick<HostNeeds, "path" | "program">): Promise<void>;
  /** Ends all jobs. */
  stop(nothing: undefined): void;
  run(order: JobOrder): Promise<unknown>;
};

/** What a container asks of the host. */
export type HostCalls = Tunnel["handlers"] &
  SentJobs["handlers"] &
  ReturnType<typeof transferHandlers> & {
    note(text: string): void;
    /** Copies the registry settings of the user's checkout, and returns its path. */
    copyWorkTree(repository: string): Promise<string | undefined>;
    getReply(key: unknown): Promise<CachedReply | undefined>;
    putReply(reply: { key: unknown; entry: CachedReply }): Promise<void>;
    /** Saves a login that was refreshed since it was `before`, and returns the user's login as it then is. */
    syncLogin(login: { program: string; before?: Fields | undefined; now?: Fields | undefined }): Fields | undefined;
  };
