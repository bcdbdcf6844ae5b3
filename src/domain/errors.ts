/** A user's mistake. It ends the command, and says what to do next. */
export class UserError extends Error {
  override readonly name = "UserError";

  constructor(
    readonly code: string,
    message: string,
    readonly next: string,
  ) {
    super(message);
  }
}

/** A failure of ours, such as a broken install or an outage. It is shown and retried, never stored or scored. */
export class Fault extends Error {
  override readonly name = "Fault";
  readonly log: string;
  readonly next: string | undefined;
  /** No other job can succeed either, so the command stops. */
  readonly fatal: boolean;
  /** False where doing the job again at once cannot help. */
  readonly retry: boolean;
  /** For a limit that lifts by itself: when to do the job again, in milliseconds since 1970. */
  readonly resumeAt: number | undefined;

  constructor(
    readonly code: string,
    message: string,
    details: {
      log?: string;
      next?: string | undefined;
      fatal?: boolean;
      retry?: boolean;
      resumeAt?: number | undefined;
    } = {},
  ) {
    super(message);
    this.log = details.log ?? "";
    this.next = details.next;
    this.fatal = details.fatal ?? false;
    this.retry = details.retry ?? true;
    this.resumeAt = details.resumeAt;
  }

  /** The same fault, with its message and its log passed through `rewrite`. */
  rewritten(rewrite: (text: string) => string): Fault {
    const { code, message, log, next, fatal, retry, resumeAt } = this;
    return new Fault(code, rewrite(message), { log: rewrite(log), next, fatal, retry, resumeAt });
  }
}

export function diskFull(message = "The disk is full."): Fault {
  const next = "Free some space, or point REPOTRIAL_CACHE and TMPDIR at a larger disk, and run the same command again.";
  return new Fault("disk-full", message, { next, fatal: true });
}

/** Whatever was thrown, as a `Fault` or a `UserError`. */
export function asFault(error: unknown): Fault | UserError {
  if (error instanceof UserError || error instanceof Fault) return error;
  if (isDiskFull(error)) return diskFull();
  return new Fault("internal-error", messageOf(error), { log: (error instanceof Error && error.stack) || "" });
}

export function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT", "SQLITE_FULL"].includes(codeOf(error) ?? "");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
