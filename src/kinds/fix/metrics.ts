import type { Grade } from "../../domain/grade.ts";
import { share } from "../../domain/metric.ts";
import type { FixKey } from "./key.ts";

export const RESOLVED = share("resolved", ["resolved"], ["tasks"]);

export function countsOf(
  key: Pick<FixKey, "failToPass" | "passToPass">,
  resolved: number,
  fixed: number,
  kept: number,
): Grade["counts"] {
  return { tasks: 1, resolved, failToPass: key.failToPass.length, fixed, passToPass: key.passToPass.length, kept };
}
