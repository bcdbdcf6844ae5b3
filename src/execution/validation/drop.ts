import type { Dropped } from "../../domain/dropped.ts";

/** Each reason for dropping a candidate, and whose doing it is. */
const CAUSES = {
  "no-brief": "change",
  "no-source-change": "change",
  "no-runnable-test": "change",
  "no-failing-test": "change",
  "no-test-written": "change",
  unstable: "change",
  "no-runner": "environment",
  "install-failed": "environment",
  "needs-network": "environment",
  "needs-service": "environment",
  "fails-with-fix": "environment",
} as const;

/** Ends a proof: the candidate gives no task. */
export class Drop extends Error {
  override readonly cause: Dropped["cause"];
  readonly log: string;
  readonly cure: string | undefined;
  /** The next build may fare better with nothing changed. */
  mayPass: boolean;

  constructor(
    readonly reason: keyof typeof CAUSES,
    message: string,
    { log = "", cure }: { log?: string; cure?: string | undefined } = {},
  ) {
    super(message);
    this.cause = CAUSES[reason];
    this.log = log;
    this.cure = cure;
    this.mayPass = reason === "install-failed";
  }
}
