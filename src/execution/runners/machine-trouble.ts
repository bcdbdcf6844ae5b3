/** Signs in what tests print of a failure that the machine may have caused. A submission can cause each of them too. */

const anyOf = (patterns: RegExp[], flags: string) => new RegExp(patterns.map(({ source }) => source).join("|"), flags);

const TIMEOUT = anyOf(
  [
    // node:test, Vitest, JUnit, and most libraries.
    /timed[ _-]?out/,
    // Jest, Mocha, pytest-timeout, ntest and Surefire.
    /exceeded time|time-?out (of|after|exceeded|expired|waiting|in the fork|[>(])|timeout: the function/,
    /Timeout\w*(Error|Exception|Expired)|not invoked within|not (complete|finish|fulfilled)\w* (with)?in /,
    // Hypothesis, Go's contexts, and tests that watch the clock themselves.
    /deadline[ _]?exceeded|too[ _](slow|long to)|took too long|Condition never satisfied|Elapsed\(\(\)\)/,
    // Our own limits.
    /The runner hung|ran out of (time|memory)|The time ran out/,
  ],
  "i",
);
const MENTIONS_TIME = /\b(time-?out|deadline|elapsed)\b/i;
const COMPARES_VALUES = /expected|to (be|equal)|\b(want|got)\b|[=!]=/i;

/** Whether a failure's message says that a limit of time was met. */
export function showsTimeout(message: string): boolean {
  return TIMEOUT.test(message) || (MENTIONS_TIME.test(message) && !COMPARES_VALUES.test(message));
}

const INTERRUPTION = anyOf(
  [
    // A process was killed. Shells give 128 and the signal's number as its status.
    /\bSIG(KILL|TERM)\b|signal: (killed|terminated)|\b(Killed|Terminated)\b|was killed/,
    /(status|[Cc]ode:?|value) (137|143|-9|-15)\b/,
    // The workers of Vitest, pytest-xdist, Surefire and Gradle.
    /Worker exited unexpectedly|Channel closed|worker '\w+' crashed|forked VM terminated|daemon disappeared/,
    // pytest-timeout and faulthandler, where they end the whole process.
    /\+{3} Timeout \+{3}|^Timeout \(\d+:\d+/,
    /\bE(NOSPC|DQUOT)\b|[Nn]o space left on device|[Dd]isk quota exceeded|disk is full/,
  ],
  "m",
);

/** Whether a run's output says that one of its processes was ended, or that the disk was full. */
export function showsInterruption(output: string): boolean {
  return INTERRUPTION.test(output);
}

const REPORTS_FAILURE = /^(E {3}|FAILED .* - )|(Error|Exception|Failed|panic): /;

/** Whether the console log of a run shows either. A test's name may speak of timeouts, so only errors are read for those. */
export function logShowsMachineTrouble(log: string): boolean {
  const errors = log.split("\n").flatMap((line) => {
    const start = REPORTS_FAILURE.exec(line);
    return start ? line.slice(start[0].startsWith("FAILED") ? start[0].length : 0) : [];
  });
  return showsInterruption(log) || errors.some((line) => TIMEOUT.test(line)) || /Exceeded timeout of \d/.test(log);
}
