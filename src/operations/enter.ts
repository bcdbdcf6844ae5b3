export type { RunResult } from "../reporting/run-result.ts";
