import { TIMED_OUT, withPlainLines } from "./read-log.ts";

/** The official labels, of which the first that fits counts. No patch is likely to cause one of the first group. */
const OF_ENVIRONMENT = {
  browser_launch_failed: /Failed to (launch|connect to the bus)/,
  display_unavailable: /(cannot open|unable to open X) display|Missing X server/,
  out_of_memory: /Cannot allocate memory|OutOfMemoryError|(^|\n)Killed(\n|$)/,
  container_unavailable: /Error response from daemon|Cannot connect to the Docker daemon/,
  network_unreachable: /Could not resolve host|Temporary failure in name resolution/,
};
const AMBIGUOUS = {
  missing_module: /Cannot find module|MODULE_NOT_FOUND|ModuleNotFoundError/,
  no_tests_collected: /no tests ran|collected 0 items/,
  tests_timed_out: TIMED_OUT,
};

/** A hint that the machine is to blame for a log. It never changes a score. */
export function failureHintIn(text: string): { reason: string; isOfEnvironment: boolean } | undefined {
  const log = withPlainLines(text);
  const [reason] = Object.entries({ ...OF_ENVIRONMENT, ...AMBIGUOUS }).find(([, sign]) => sign.test(log)) ?? [];
  return reason === undefined ? undefined : { reason, isOfEnvironment: reason in OF_ENVIRONMENT };
}
