export type { JudgePlan, Plan } from "../reporting/dry-run.ts";
export { plan } from "./run.ts";
