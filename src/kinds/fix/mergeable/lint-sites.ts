import { memo } from "../../../common/memo.ts";
import type { CheckResult } from "../../../domain/assessment.ts";
import { type Environment, IMAGE, type Install, installsOf } from "../../../domain/environment.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Task } from "../../../domain/task.ts";
import { wasOutage } from "../../../execution/installs/install-log.ts";
import { installLinter } from "../../../execution/linters/install-linters.ts";
import type { LinterUse } from "../../../execution/linters/linter.ts";
import type { Testbed } from "../../../execution/workspace/testbed.ts";
import type { Workspace } from "../../../execution/workspace/workspace.ts";
import { resultOf, type TaskUnderCheck } from "./patch.ts";

interface LintSetting {
  task: Task;
  subject: TaskUnderCheck;
  testbed: Testbed;
  /** The time for one run of a tool. */
  seconds: number;
  /** Whether a file says what the checks do. Every workspace has those as the real change left them. */
  isSettings(path: string): boolean;
}

/** The workspaces in which the project's tools run: one for each tree, opened when it is first needed. */
export class LintSites implements AsyncDisposable {
  /** A tool could not run for a cause that may pass. */
  isProvisional = false;
  readonly seconds: number;
  private readonly environment: Environment | undefined;
  private readonly tools: Install[] = [];
  private readonly obstacles = new Map<LinterUse, string>();
  private readonly workspaces = new Map<string, Promise<Workspace>>();

  constructor(private readonly setting: LintSetting) {
    const { environment } = setting.task;
    this.seconds = setting.seconds;
    this.environment = environment && environment.recipe.ecosystem !== IMAGE ? environment : undefined;
  }

  /** Installs those of the tools that the environment lacks. Call it before any workspace is opened. */
  async install(uses: LinterUse[]): Promise<void> {
    const { task, subject, testbed } = this.setting;
    if (!this.environment) return;
    const project = { task, installs: installsOf(this.environment), top: subject.real.tree };
    for (const use of uses) {
      try {
        const install = await installLinter(use, project, testbed);
        const isNew =
          install && !this.tools.some(({ recipe }) => `${recipe.packages}` === `${install.recipe.packages}`);
        if (isNew) this.tools.push(install);
      } catch (error) {
        if (!(error instanceof Fault) || error.fatal) throw error;
        this.isProvisional ||= error.code !== "install-failed" || wasOutage(error);
        this.obstacles.set(use, error.message);
      }
    }
  }

  obstacleTo(use?: LinterUse): string | undefined {
    if (!this.environment) return "The task has no environment outside its image.";
    return use && this.obstacles.get(use);
  }

  /** The result of a tool that reached a limit or was killed, which may be the machine's doing. */
  stopped(name: string, message: string): CheckResult {
    this.isProvisional = true;
    return resultOf(name, "not-run", message);
  }

  open(treeish: string): Promise<Workspace> {
    const { subject, testbed, isSettings } = this.setting;
    const { editor, real } = subject;
    return memo(this.workspaces, treeish, async () => {
      const { others = [], ...main } = this.environment as Environment;
      const tree = await editor.graft(treeish, real.treeish, isSettings);
      return testbed.workspace(editor, tree, { ...main, others: [...others, ...this.tools] });
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const opened of await Promise.allSettled(this.workspaces.values()))
      if (opened.status === "fulfilled") await opened.value[Symbol.asyncDispose]();
  }
}
