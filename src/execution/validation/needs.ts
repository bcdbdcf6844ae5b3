import { firstLine } from "../../common/words.ts";
import type { TestResult, TestRun } from "../runners/test-run.ts";

const NO_NETWORK =
  /Temporary failure in name resolution|Name or service not known|Network is unreachable|nodename nor servname|NameResolutionError|\bE(AI_AGAIN|NOTFOUND|NETUNREACH)\b|UnknownHostException|no such host|dial (tcp|udp):? lookup|failed to lookup address|Could not resolve host/i;
const NO_SERVER = /Connection refused|\bECONNREFUSED\b|could not connect to server|connection to server .* failed/i;

/** What a test's failure says that the sandbox lacks, if anything. */
export function needOf(failure: string): "network" | "service" | undefined {
  return NO_NETWORK.test(failure) ? "network" : NO_SERVER.test(failure) ? "service" : undefined;
}

/** Whether a failure is for want of a file, which a build may make. */
export function lacksFile(failure: string): boolean {
  return /Cannot find (module|package)|Failed to (resolve|load url)|\bENOENT\b|no such file/i.test(failure);
}

export function failedOffline({ status, message }: TestResult): boolean {
  return status === "failed" && needOf(message) === "network";
}

export const MOST_LISTED = 200;

/** The tests that failed with the real fix, and so judge nothing, each with why. Those of a function in `generated` go by its name. */
export function leftOut(runs: TestRun[], generated: object = {}): { id: string; reason: string }[] {
  const reasons = new Map<string, string>();
  for (const run of runs) {
    for (const id of run.withStatus("failed").filter((one) => !runs.some((other) => other.passed(one)))) {
      const { message = "" } = run.results.get(id) ?? {};
      const need = { network: "needs the network", service: "needs a server", none: "fails" }[
        needOf(message) ?? "none"
      ];
      const name = run.functions.nameOf(id);
      const label = Object.hasOwn(generated, name) ? name : id;
      if (!reasons.has(label)) reasons.set(label, `${need}: ${firstLine(message).slice(0, 160)}`);
    }
  }
  return [...reasons].slice(0, MOST_LISTED).map(([id, reason]) => ({ id, reason }));
}
