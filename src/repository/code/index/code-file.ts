import { isConventionalTest } from "../../history/test-files.ts";
import { isCode } from "../essence.ts";
import type { Language } from "../languages/language.ts";
import { dialectOf } from "../languages/languages.ts";
import type { Outline } from "../outline/outline.ts";
import type { BlobRecord } from "./blob-record.ts";

/** Code that is about the project, and no part of it. */
const ASIDE =
  /(^|\/)(examples?|samples?|demos?|bench(es|marks?)?|asv_bench|perf([-_]\w+)?|docs?|[\w-]+[-_]tests?|tests?-[\w-]+)\/(?<!src\/(main\/)?(java|kotlin)\/.*)|[a-z]Benchmarks?\.\w+$|^\.[^/]+\//i;

const TEST_SUPPORT = /(^|\/)(spec\/.*\.rb|test(s|_?utils?|_?helpers?)\.rs)$/;

/** `aside` is an example, a benchmark or code of the docs. `text` is prose, data and housekeeping. */
export type Role = "source" | "test" | "aside" | "text";

export function roleOf(path: string): Role {
  if (isConventionalTest(path) || TEST_SUPPORT.test(path)) return "test";
  if (!dialectOf(path)) return isCode(path) && !ASIDE.test(path) ? "source" : "text";
  return ASIDE.test(path.replace(/^docs?\/(?=[^/]+\.go$)/, "")) ? "aside" : "source";
}

/** An indexed file at its path in a commit. */
export class CodeFile {
  readonly language: Language | undefined;
  readonly role: Role;

  constructor(
    readonly path: string,
    /** Its blob. */
    readonly id: string,
    readonly record: BlobRecord,
  ) {
    this.language = dialectOf(path)?.language;
    this.role = roleOf(path);
  }

  get outline(): Outline {
    return this.record.outline;
  }
}
