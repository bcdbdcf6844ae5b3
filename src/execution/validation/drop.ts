import type { Dropped } from "../../domain/dropped.ts";

/** Each reason for dropping a candidate, and whether the change or the environment is the cause. */
const CAUSES = {
  "no-brief": "change",
  "no-source-change": "change",
  "no-runnable-test": "change",
  "no-failing-test": "change",
  "no-test-written": "change",
  "not-joinable": "change",
  unstable: "change",
  "no-runner": "environment",
  "install-failed": "environment",
  "needs-network": "environment",
  "needs-service": "environment",
  "fails-with-fix": "environment",
} as const;

/** Ends a validation: the candidate gives no task. */
export class Drop extends Error {
  override readonly cause: Dropped["cause"];
  readonly log: string;
  readonly cure: string | undefined;
  /** The cause may be temporary, so the next build tries the candidate again. */
  isRecoverable: boolean;

  constructor(
    readonly reason: keyof typeof CAUSES,
    message: string,
    { log = "", cure }: { log?: string; cure?: string | undefined } = {},
  ) {
    super(message);
    this.cause = CAUSES[reason];
    this.log = log;
    this.cure = cure;
    this.isRecoverable = reason === "install-failed";
  }
}
