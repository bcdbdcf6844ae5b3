import { firstLine } from "../../common/lines.ts";
import { anyOf } from "../patterns.ts";
import type { TestResult, TestRun } from "../runners/test-run.ts";

const NO_NETWORK = anyOf(
  {
    systemResolver: /Temporary failure in name resolution|Name or service not known|nodename nor servname/,
    noRoute: /Network is unreachable/,
    python: /NameResolutionError/,
    node: /\bE(AI_AGAIN|NOTFOUND|NETUNREACH)\b/,
    java: /UnknownHostException/,
    go: /no such host|dial (tcp|udp):? lookup/,
    rust: /failed to lookup address/,
    curl: /Could not resolve host/,
  },
  "i",
);
const NO_SERVER = /Connection refused|\bECONNREFUSED\b|could not connect to server|connection to server .* failed/i;

/** What the sandbox lacks according to a test's failure message, if anything. */
export function needOf(failure: string): "network" | "service" | undefined {
  if (NO_NETWORK.test(failure)) return "network";
  if (NO_SERVER.test(failure)) return "service";
  return undefined;
}

const NO_MODULE = /(No module named|Cannot find (module|package)|Failed to (resolve import|load url)) \S+/;

/** The words in which a run says that its tests lack a module. A runner that cannot start may say so only in its log. */
export function missingModuleIn(run: TestRun): string | undefined {
  return NO_MODULE.exec(failuresIn(run))?.[0];
}

const NO_PACKAGE =
  /No module named '[^.']+'|(Cannot find (module|package)|Failed to (resolve import|load url)) ["']?(@\w|\w)\S*/;

/** As `missingModuleIn`, but not for a path or a part of a package, since a fix may bring those. */
export function missingPackageIn(run: TestRun): string | undefined {
  return NO_PACKAGE.exec(failuresIn(run))?.[0];
}

function failuresIn(run: TestRun): string {
  const log = run.withStatus("passed").length === 0 ? [run.log] : [];
  return [...run.problems(), ...log].join("\n");
}

/**
 * Each problem of a run, in words that are the same for any test with the same cause: what the environment lacks, or
 * why no test could load. Undefined stands for a failure that may be the test's own, or for a skipped test, which
 * another environment may run.
 */
export function lacksOf(run: TestRun): (string | undefined)[] {
  const lackIn = (failure: string) => needOf(failure) ?? NO_MODULE.exec(failure)?.[0];
  if (run.results.size > 0) return [...run.problems().map(lackIn), ...run.withStatus("skipped").map(() => undefined)];
  const messages = [run.cutShort ?? [], run.suiteErrors.map(({ message }) => message), run.errors].flat();
  // A time limit says nothing of its cause.
  return messages.map((message) => lackIn(message) ?? (run.slow ? undefined : message));
}

/** Whether a failure is caused by a missing file, which a build step may create. */
export function lacksFile(failure: string): boolean {
  return /Cannot find (module|package)|Failed to (resolve|load url)|\bENOENT\b|no such file/i.test(failure);
}

export function failedOffline({ status, message }: TestResult): boolean {
  return status === "failed" && needOf(message) === "network";
}

export const MOST_LISTED = 200;

const NEED_LABELS = { network: "needs the network", service: "needs a server", none: "fails" };

/**
 * The tests that failed with the real fix, and so grade nothing, each with the reason. The cases of a function in
 * `generated` are listed under the function's name.
 */
export function failingWithFix(runs: TestRun[], generated: object = {}): { id: string; reason: string }[] {
  const reasons = new Map<string, string>();
  for (const run of runs) {
    for (const id of run.withStatus("failed")) {
      if (runs.some((other) => other.passed(id))) continue;
      const message = run.results.get(id)?.message ?? "";
      const need = NEED_LABELS[needOf(message) ?? "none"];
      const name = run.functions.nameOf(id);
      const label = Object.hasOwn(generated, name) ? name : id;
      if (!reasons.has(label)) reasons.set(label, `${need}: ${firstLine(message).slice(0, 160)}`);
    }
  }
  return [...reasons].slice(0, MOST_LISTED).map(([id, reason]) => ({ id, reason }));
}
