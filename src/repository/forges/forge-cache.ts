import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../common/json.ts";
import type { Progress } from "../../domain/progress.ts";
import { writeAtomically } from "../../system/scratch.ts";
import type { ForgeClient } from "./forge.ts";
import { Issue, PullRequest } from "./records.ts";

/** Every pull request that last changed between these times is held. `held` has their numbers, so that a loss shows. */
const Covered = z.object({ oldest: z.string(), newest: z.string(), held: z.array(z.number()).optional() });

/** A project's records, one file each, so that a stopped reading loses nothing and the next asks only for what changed. */
export class ForgeCache {
  constructor(
    private readonly folder: string,
    private readonly client: ForgeClient,
    private readonly progress: Progress,
  ) {}

  /** Brings up to date the pull requests that changed at `since` or later. */
  async sync(since: string): Promise<void> {
    const covered = await this.read("covered", Covered);
    const stale = new Set<number>();
    for (const number of new Set([...(covered?.held ?? []), ...(await this.pullNumbers())])) {
      if (!(await this.read(`pull-${number}`, PullRequest))) stale.add(number);
    }
    let newest = "";
    let oldest = "";
    listing: for await (const page of this.client.list()) {
      for (const { number, updatedAt } of page) {
        newest ||= updatedAt;
        const isCovered = covered !== undefined && updatedAt < covered.newest && covered.oldest <= since;
        if (isCovered || updatedAt < since) {
          oldest = isCovered && since <= covered.newest ? covered.oldest : since;
          break listing;
        }
        if ((await this.read(`pull-${number}`, PullRequest))?.updatedAt !== updatedAt) stale.add(number);
      }
    }
    await this.keep("pull", "pull requests", this.client.pulls([...stale]), stale.size);
    await this.write("covered", { oldest, newest, held: await this.pullNumbers() });
  }

  /** Returns undefined if no sync has reached back to `since`. */
  async pulls(since: string): Promise<PullRequest[] | undefined> {
    const covered = await this.read("covered", Covered);
    if (!covered || covered.oldest > since) return undefined;
    const pulls: PullRequest[] = [];
    for (const number of await this.pullNumbers()) {
      const pull = await this.read(`pull-${number}`, PullRequest);
      if (pull && pull.updatedAt >= since) pulls.push(pull);
    }
    return pulls.sort((a, b) => b.number - a.number);
  }

  /** Each issue is fetched once, since only its state before the fix is used. Unknown numbers are left out. */
  async issues(numbers: number[], isOnline: boolean): Promise<Map<number, Issue>> {
    const wanted = [...new Set(numbers)].filter((number) => number < 2 ** 31);
    const missing = new Set<number>();
    const stored = (number: number) => this.read(`issue-${number}`, Issue);
    for (const number of isOnline ? wanted : []) if ((await stored(number)) === undefined) missing.add(number);
    await this.keep("issue", "issues", this.client.issues([...missing]), missing.size);
    const issues = new Map<number, Issue>();
    for (const number of wanted) {
      const issue = await stored(number);
      if (issue) issues.set(number, issue);
    }
    return issues;
  }

  private async pullNumbers(): Promise<number[]> {
    const files = await readdir(this.folder).catch(() => []);
    return files.flatMap((file) => /^pull-(\d+)\.json$/.exec(file)?.[1] ?? []).map(Number);
  }

  private async keep(prefix: string, noun: string, records: AsyncIterable<Issue>, total: number): Promise<void> {
    this.progress({ type: "stage", label: `Reading ${noun}`, total });
    for await (const record of records) {
      await this.write(`${prefix}-${record.number}`, record);
      this.progress({ type: "step", text: `${record.number}: ${record.title}`, advance: true, cached: false });
    }
    this.progress({ type: "stage-end" });
  }

  /** A file that is damaged counts as missing. */
  private async read<Value>(name: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    return schema.safeParse(parseJson(await readFile(join(this.folder, `${name}.json`), "utf8").catch(() => ""))).data;
  }

  private async write(name: string, value: unknown): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeAtomically(join(this.folder, `${name}.json`), JSON.stringify(value));
  }
}
