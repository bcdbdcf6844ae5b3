import { memo } from "../../common/memo.ts";

/** One overrun may be the machine's. */
const OVERRUNS = 2;
/** A suite with this share of the files of one that overran will too. */
const ALIKE = 0.9;

/** Remembers which whole suites of a repository ran out of time, so that each candidate need not wait to learn it. */
export class SlowSuites {
  /** By suite: the numbers of files with which it overran since it last did not. */
  private readonly overruns = new Map<string, number[]>();

  isHopeless(suite: string, files: number): boolean {
    return (this.overruns.get(suite) ?? []).filter((slow) => files >= ALIKE * slow).length >= OVERRUNS;
  }

  note(suite: string, files: number, hasOverrun: boolean): void {
    if (hasOverrun) memo(this.overruns, suite, () => []).push(files);
    else this.overruns.delete(suite);
  }
}
