import { hashData } from "../../common/hash.ts";
import { memo } from "../../common/memo.ts";
import { Fault } from "../../domain/errors.ts";
import { type Ecosystem, FAR_APART_MS, type InstallPlan, undated } from "../ecosystems/ecosystem.ts";
import { causeOfFailedInstall } from "../installs/install-causes.ts";
import { wasOutage } from "../installs/install-log.ts";

/** One outage may be a glitch. After this many in a row, the registry is left alone for a while. */
const OUTAGES_IN_A_ROW = 2;
const OUTAGE_PAUSE_MS = 5 * 60_000;

export interface InstallAttempt {
  ecosystem: Ecosystem;
  plan: InstallPlan;
  root: string;
  commit: string;
}

interface Failure {
  attempt: InstallAttempt;
  fault: Fault;
  /** The versions of another date would fail in the same way. */
  isLasting: boolean;
}

/** What one command has learned of installing one set of manifests. */
interface History {
  /** Each resolves when its outcome has been noted. */
  running: Map<InstallAttempt, Promise<unknown>>;
  /** The toolchains with which an install has succeeded. */
  working: Set<string>;
  failures: Failure[];
  outages: { fault: Fault; at: number }[];
  /** An install has succeeded without some dependencies, so an outage was of their addresses alone. */
  worksInPart: boolean;
}

/**
 * Keeps a command from paying twice for an install that fails. Plans that differ only by their date have the same
 * manifests, and share a failure. Until one of them has succeeded they run in turn, so that jobs do not fail side by side.
 */
export class InstallAttempts {
  private readonly histories = new Map<string, History>();

  /** Runs `install`, or throws the fault that it would meet. `isInstalled` says that it has nothing left to do. */
  async run<Result>(attempt: InstallAttempt, isInstalled: boolean, install: () => Promise<Result>): Promise<Result> {
    const history = this.historyOf(attempt);
    if (isInstalled) {
      this.noteSuccess(attempt);
      return install();
    }
    for (let other = toWaitFor(attempt, history); other; other = toWaitFor(attempt, history)) await other;
    const known = knownFault(attempt, history);
    if (known) throw known;

    const running = install();
    const noted = running.then(
      () => {
        history.outages = [];
        this.noteSuccess(attempt);
      },
      (error: unknown) => noteFailure(attempt, error, history),
    );
    history.running.set(
      attempt,
      noted.finally(() => history.running.delete(attempt)),
    );
    await noted;
    return running;
  }

  private historyOf({ ecosystem, root, plan }: InstallAttempt): History {
    return memo(this.histories, hashData([ecosystem.name, root, undated(plan).details]), newHistory);
  }

  private noteSuccess(attempt: InstallAttempt): void {
    const { plan } = attempt;
    const { omitted, ...details } = plan.details;
    this.historyOf(attempt).working.add(plan.toolchain);
    if (omitted) this.historyOf({ ...attempt, plan: { ...plan, details } }).worksInPart = true;
  }
}

function newHistory(): History {
  return { running: new Map(), working: new Set(), failures: [], outages: [], worksInPart: false };
}

function toWaitFor({ plan }: InstallAttempt, { running, working }: History): Promise<unknown> | undefined {
  return [...running].find(([other]) => working.size === 0 || hashData(other.plan) === hashData(plan))?.[1];
}

function noteFailure(attempt: InstallAttempt, error: unknown, history: History): void {
  const { name, failsInOwnCode } = attempt.ecosystem;
  if (!(error instanceof Fault) || error.fatal || failsInOwnCode?.test(error.log)) return;
  if (wasOutage(error)) {
    history.outages.push({ fault: error, at: Date.now() });
    return;
  }
  const isLasting = error.code === "no-toolchain" || (causeOfFailedInstall(error.log, name)?.isLasting ?? false);
  history.failures.push({ attempt, fault: error, isLasting });
}

function knownFault(attempt: InstallAttempt, history: History): Fault | undefined {
  return history.failures.find((failure) => wouldRecur(failure, attempt, history))?.fault ?? lastingOutage(history);
}

function wouldRecur({ attempt: earlier, isLasting }: Failure, { plan, commit }: InstallAttempt, history: History) {
  if (hashData(earlier.plan) === hashData(plan)) return true;
  if (earlier.plan.toolchain !== plan.toolchain) return false;
  // Here the date is known to matter, or one commit tries several dates since it may.
  if (history.working.has(plan.toolchain) || earlier.commit === commit) return false;
  const apart = Math.abs(Date.parse(`${earlier.plan.details.asOf}`) - Date.parse(`${plan.details.asOf}`));
  return isLasting ? Number.isFinite(apart) : apart < FAR_APART_MS;
}

function lastingOutage({ outages, worksInPart }: History): Fault | undefined {
  const last = outages.at(-1);
  if (!last) return undefined;
  const isPaused = outages.length >= OUTAGES_IN_A_ROW && Date.now() - last.at < OUTAGE_PAUSE_MS;
  return worksInPart || isPaused ? last.fault : undefined;
}
