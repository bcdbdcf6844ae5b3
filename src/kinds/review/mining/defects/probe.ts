import { firstLine } from "../../../../common/lines.ts";
import { memo } from "../../../../common/memo.ts";
import type { TestPlan } from "../../../../execution/runners/run-tests.ts";
import type { TestRun } from "../../../../execution/runners/test-run.ts";
import { withHiddenTests } from "../../../../execution/validation/hidden-tests.ts";
import type { ValidationContext } from "../../../../execution/validation/validation-context.ts";
import type { ValidationRun } from "../../../../execution/validation/validation-run.ts";

/** Runs the tests that a fix made pass on earlier trees, in the fix's environment. */
export class Probe {
  readonly targets: string[];
  private readonly plan: TestPlan;
  private readonly runs = new Map<string, Promise<TestRun>>();

  constructor(
    private readonly search: ValidationContext,
    private readonly validation: ValidationRun,
    /** Changes a tree that has been given the fix's tests, before it is run. */
    private readonly adapt: (tree: string) => Promise<string> = async (tree) => tree,
  ) {
    const { plan, evidence } = validation;
    // A function that is listed as a whole has no id to look for on another tree.
    this.targets = validation.lists().failToPass.filter((id) => evidence.after[0]?.results.has(id));
    const results = [...(evidence.after[0]?.results ?? [])];
    const files = plan.files.filter((file) =>
      results.some(([id, result]) => result.file === file && this.targets.includes(id)),
    );
    const others = results.flatMap(([id]) => (this.targets.includes(id) ? [] : id));
    this.plan = { ...plan, files: files.length > 0 ? files : plan.files, skip: [...plan.skip, ...others] };
  }

  /** Each `round` is a run of its own. */
  run(treeish: string, round = 1): Promise<TestRun> {
    return memo(this.runs, `${treeish} ${round}`, () => this.runPlan(treeish, this.plan));
  }

  /** Runs the fix's test files whole. Returns the tests that pass on this tree, and also pass after the fix. */
  async passingInFiles(treeish: string): Promise<string[]> {
    const { plan, evidence } = this.validation;
    const run = await memo(this.runs, `${treeish} whole`, () => this.runPlan(treeish, plan));
    return run.withStatus("passed").filter((test) => evidence.after[0]?.passed(test));
  }

  private async runPlan(treeish: string, plan: TestPlan): Promise<TestRun> {
    const { candidate, inspection: found, prepared: subject } = this.search;
    const tree = await withHiddenTests(subject.editor, { submitted: treeish, trusted: candidate.change }, found);
    return subject.testbed.test(subject.editor, await this.adapt(tree), this.validation.environment, plan);
  }

  /** How a test failed, without what differs from run to run. Undefined if it passed, or never ran. */
  async failure(treeish: string, test: string, round = 1): Promise<string | undefined> {
    return failureIn(await this.run(treeish, round), test);
  }

  /** The same for the run without the fix, which has been made already. */
  failureBeforeFix(test: string): string | undefined {
    const [run] = this.validation.evidence.before;
    return run && failureIn(run, test);
  }

  async passing(treeish: string, round = 1): Promise<string[]> {
    const run = await this.run(treeish, round);
    return this.targets.filter((test) => run.passed(test));
  }

  /** The tests cannot even be loaded there, as where the code is much older than they are. */
  async isBroken(treeish: string): Promise<boolean> {
    const failures = await Promise.all(this.targets.map((test) => this.failure(treeish, test)));
    return (await this.passing(treeish)).length === 0 && failures.every((failure) => failure === undefined);
  }
}

function failureIn(run: TestRun, test: string): string | undefined {
  const result = run.results.get(test);
  if (result?.status !== "failed" || run.suiteErrorOf(test, result.file) !== undefined) return undefined;
  return result.message.replace(/0x[0-9a-f]+|\/tmp\/\S+|(?<=\.\w{1,4}:)\d+(:\d+)?/gi, "");
}

/** The type of a failure, such as the class of its exception. A failed assertion has none. */
export function failureTypeOf(failure: string): string {
  return /^(?!Assertion)[\w.]*(Error|Exception)\b/.exec(firstLine(failure))?.[0] ?? "";
}
