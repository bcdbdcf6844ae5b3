// Signs in test output of a failure that the machine may have caused. A submission can cause each of them too.

import { anyOf } from "../patterns.ts";

const TIMEOUT = anyOf(
  {
    // node:test, Vitest, JUnit, and most libraries.
    timedOut: /timed[ _-]?out/,
    // Jest, Mocha, pytest-timeout, ntest and Surefire.
    runnerLimit: /exceeded time|time-?out (of|after|exceeded|expired|waiting|in the fork|[>(])|timeout: the function/,
    exception: /Timeout\w*(Error|Exception|Expired)/,
    notInTime: /not invoked within|not (complete|finish|fulfilled)\w* (with)?in /,
    // Hypothesis, Go's contexts, and tests that watch the clock themselves.
    deadline: /deadline[ _]?exceeded|too[ _](slow|long to)|took too long|Condition never satisfied|Elapsed\(\(\)\)/,
    ourLimits: /The runner hung|ran out of (time|memory)|The time ran out/,
  },
  "i",
);
const MENTIONS_TIME = /\b(time-?out|deadline|elapsed)\b/i;
const COMPARES_VALUES = /expected|to (be|equal)|\b(want|got)\b|[=!]=/i;

/** Whether a failure's message says that a time limit was reached. */
export function showsTimeout(message: string): boolean {
  return TIMEOUT.test(message) || (MENTIONS_TIME.test(message) && !COMPARES_VALUES.test(message));
}

const INTERRUPTION = anyOf(
  {
    killed: /\bSIG(KILL|TERM)\b|signal: (killed|terminated)|\b(Killed|Terminated)\b|was killed/,
    // Shells give 128 plus the signal's number as the status.
    signalStatus: /(status|[Cc]ode:?|value) (137|143|-9|-15)\b/,
    // The workers of Vitest, pytest-xdist, Surefire and Gradle.
    lostWorker:
      /Worker exited unexpectedly|Channel closed|worker '\w+' crashed|forked VM terminated|daemon disappeared/,
    // pytest-timeout and faulthandler, where they end the whole process.
    fatalTimeout: /\+{3} Timeout \+{3}|^Timeout \(\d+:\d+/,
    fullDisk: /\bE(NOSPC|DQUOT)\b|[Nn]o space left on device|[Dd]isk quota exceeded|disk is full/,
  },
  "m",
);

/** Whether a run's output says that one of its processes was ended, or that the disk was full. */
export function showsInterruption(output: string): boolean {
  return INTERRUPTION.test(output);
}

const REPORTS_FAILURE = /^(E {3}|FAILED .* - )|(Error|Exception|Failed|panic): /;

/**
 * Whether a run's console log shows an interruption or a timeout. A test's name may mention timeouts, so only error
 * lines are searched for those.
 */
export function logShowsMachineTrouble(log: string): boolean {
  const errors = log.split("\n").flatMap((line) => {
    const start = REPORTS_FAILURE.exec(line);
    return start ? line.slice(start[0].startsWith("FAILED") ? start[0].length : 0) : [];
  });
  return showsInterruption(log) || errors.some((line) => TIMEOUT.test(line)) || /Exceeded timeout of \d/.test(log);
}
