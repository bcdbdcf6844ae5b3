import { memo } from "../../common/memo.ts";

/** A single overrun may be caused by a busy machine. */
const OVERRUNS = 2;
/** A suite is expected to overrun if it has at least this share of the files of one that did. */
const SIMILAR_SIZE = 0.9;

/** Remembers which whole suites of a repository ran out of time, so that each candidate need not wait to learn it. */
export class SlowSuites {
  /** For each suite, its number of files in each overrun since it last finished in time. */
  private readonly overruns = new Map<string, number[]>();

  isHopeless(suite: string, files: number): boolean {
    return (this.overruns.get(suite) ?? []).filter((slow) => files >= SIMILAR_SIZE * slow).length >= OVERRUNS;
  }

  note(suite: string, files: number, hasOverrun: boolean): void {
    if (hasOverrun) memo(this.overruns, suite, () => []).push(files);
    else this.overruns.delete(suite);
  }
}
