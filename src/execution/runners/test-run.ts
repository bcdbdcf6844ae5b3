import type { Invocation } from "./runner.ts";
import type { Status, TestEvent } from "./test-event.ts";
import { commandPrefixOf, TestFunctions } from "./test-ids.ts";

export interface TestResult {
  file: string;
  status: Status;
  message: string;
  /** How many tests have its id. */
  times: number;
}

const SEVERITY = { passed: 0, skipped: 1, failed: 2 };

/** What running some test files showed. */
export class TestRun {
  /** Tests that share an id share the worst of their results. */
  readonly results = new Map<string, TestResult>();
  /** The files, folders and suites that failed outside any test, as when a file does not load. */
  readonly suiteErrors: { file: string; scope: string; message: string }[] = [];
  /** Failures that belong to no file. */
  readonly errors: string[] = [];
  /** Tests and files in which the runner hung or died, so that it had to be started again. */
  readonly fatal = { tests: [] as string[], files: [] as string[] };
  /** Planted tests that had to fail, and did not. */
  plantedNotFailed: { file: string; status: string }[] = [];
  /** Why the run stopped before all files had run, if it did. */
  cutShort: string | undefined;
  /** Whether it reached a limit of time or memory anywhere. */
  slow = false;
  /** Whether there was a sign, beside what the tests say, that the machine stalled or that a runner was killed. */
  wasDisturbed = false;
  /** Further commands of a test script that broke off without any result. */
  readonly silentCommands: Invocation[] = [];
  /** How often the runner was stopped for its silence. */
  hangs = 0;
  log = "";
  seconds = 0;
  /** The longest time in which the runner reported nothing, not counting hangs. */
  longestSilence = 0;

  constructor(
    readonly files: string[],
    readonly functions = new TestFunctions(),
  ) {}

  record(event: TestEvent): void {
    if (event.event === "result") this.recordResult(event);
    else if (event.event === "error") this.recordError(event);
  }

  private recordResult({ id, file, status, message = "", isRepeat }: TestEvent & { event: "result" }): void {
    const earlier = this.results.get(id);
    const times = (earlier?.times ?? 0) + (earlier && isRepeat ? 0 : 1);
    const suiteError = this.suiteErrorOf(id, file);
    if (earlier && SEVERITY[earlier.status] >= SEVERITY[status]) this.results.set(id, { ...earlier, times });
    else if (suiteError === undefined) this.results.set(id, { file, status, message, times });
    else this.results.set(id, { file, status: "failed", message: suiteError, times });
  }

  /** The tests that have passed under a file or a suite fail with it. */
  private recordError({ file, scope = "", message }: TestEvent & { event: "error" }): void {
    if (file === undefined) {
      this.errors.push(message);
      return;
    }
    this.suiteErrors.push({ file, scope, message });
    for (const [id, result] of this.results) {
      const suiteError = result.status === "passed" ? this.suiteErrorOf(id, result.file) : undefined;
      if (suiteError !== undefined) this.results.set(id, { ...result, status: "failed", message: suiteError });
    }
  }

  /** The error of a test's file or suite, if it had one, whether or not the test itself was reached. */
  suiteErrorOf(id: string, file: string): string | undefined {
    const holds = (place: string) => place === file || place === "" || place === "." || file.startsWith(`${place}/`);
    const covers = (scope: string) => id.startsWith(scope) && commandPrefixOf(id) === commandPrefixOf(scope);
    return this.suiteErrors.find((error) => holds(error.file) && covers(error.scope))?.message;
  }

  passed(id: string): boolean {
    return this.results.get(id)?.status === "passed";
  }

  withStatus(status: Status): string[] {
    return [...this.results].flatMap(([id, result]) => (result.status === status ? [id] : []));
  }

  /** Everything that went wrong, a line each. */
  problems(): string[] {
    return [
      ...(this.cutShort ? [this.cutShort] : []),
      ...this.suiteErrors.map(
        ({ file, scope, message }) => `${scope === commandPrefixOf(scope) ? scope + file : scope}: ${message}`,
      ),
      ...this.withStatus("failed").map((id) => `${id}: ${this.results.get(id)?.message}`),
      ...this.errors,
    ];
  }
}
