import { anyOf } from "../../../common/patterns.ts";
import { isConventionalTest } from "../../history/test-files.ts";
import type { Language } from "../languages/language.ts";
import { dialectOf } from "../languages/languages.ts";
import { isCode } from "../normalize.ts";
import type { Outline } from "../outline/outline.ts";
import type { BlobRecord } from "./blob-record.ts";

const ASIDE_NAMES = "examples?|samples?|demos?|bench(es|marks?)?|asv_bench|perf([-_]\\w+)?|docs?";
const TEST_PROJECT_NAMES = "[\\w-]+[-_]tests?|tests?-[\\w-]+";
const NOT_IN_JVM_PACKAGE = /(?<!src\/(main\/)?(java|kotlin)\/.*)/.source;
const ASIDE_FOLDER = new RegExp(`(^|\\/)(${ASIDE_NAMES}|${TEST_PROJECT_NAMES})\\/${NOT_IN_JVM_PACKAGE}`);
const BENCHMARK_FILE = /[a-z]Benchmarks?\.\w+$/;
const HIDDEN_FOLDER = /^\.[^/]+\//;
/** Code that accompanies the project, but is not part of it. */
const ASIDE = anyOf([ASIDE_FOLDER, BENCHMARK_FILE, HIDDEN_FOLDER], "i");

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
