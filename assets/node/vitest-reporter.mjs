import { createRequire } from "module";

// Vitest transforms this file, so the shared part is found from the request and not from `import.meta`.
const { emit, fileOf, idOf, scopeOf, messageOf } = createRequire(process.env.REPOTRIAL_TOOLS)("./report.cjs");

const STATUSES = { pass: "passed", fail: "failed" };
const stateOf = (task) => (task.result ? task.result.state : undefined);
const isOver = (task) => ["pass", "fail", "skip"].includes(stateOf(task));
const isTypeTest = ({ meta }) => Boolean(meta && meta.typecheck);
const errorOf = ({ result }) => result && (result.error || (result.errors || [])[0]);

/** Reads the tree of tasks, which has kept its shape through all versions while the reporter's hooks have not. */
export default class {
  constructor() {
    this.entered = new Set();
    this.reported = new Set();
    this.reportedTests = new Set();
  }

  onInit(vitest) {
    this.vitest = vitest;
    vitest.config.bail = 0;
    // A type checker says nothing until it has read the whole project, and that silence is not a hanging test.
    setInterval(() => {
      const open = vitest.state.getFiles().filter((file) => this.entered.has(file.id) && !isOver(file));
      if (open.length > 0 && open.every(isTypeTest)) emit("beat");
    }, 1000).unref();
  }

  onTestModuleQueued(module) {
    this.enter(module.task);
  }

  onCollected(files) {
    for (const file of files || []) this.enter(file);
  }

  onTaskUpdate() {
    emit("beat");
    for (const file of this.vitest.state.getFiles()) {
      if (stateOf(file) === "run") this.enter(file);
      // A type check can still fail a file that has run, so this early report is followed by a final one.
      if (isOver(file) && !this.reported.has(file.id)) this.report(file, false);
    }
  }

  onFinished(files, errors) {
    this.finish(files || this.vitest.state.getFiles(), errors);
  }

  onTestRunEnd(_modules, errors) {
    this.finish(this.vitest.state.getFiles(), errors);
  }

  enter({ id, filepath }) {
    if (!this.entered.has(id)) emit("enter", { file: fileOf(filepath) });
    this.entered.add(id);
  }

  finish(files, errors) {
    if (this.finished) return;
    this.finished = true;
    for (const file of files) this.report(file, true);
    for (const error of errors || []) emit("error", { message: messageOf(error) });
    emit("end");
  }

  report(root, final) {
    this.reported.add(root.id);
    const file = fileOf(root.filepath);
    const visit = (task, titles) => {
      const state = stateOf(task);
      if (task.tasks) {
        const message = messageOf(errorOf(task));
        if (state === "fail" && errorOf(task))
          emit("error", { file, scope: titles.length ? scopeOf(file, titles) : "", message });
        for (const child of task.tasks) visit(child, [...titles, child.name]);
      } else if (final || state === "pass" || state === "fail") {
        const status = STATUSES[state] || "skipped";
        const isRepeat = this.reportedTests.has(task.id);
        this.reportedTests.add(task.id);
        emit("result", { file, id: idOf(file, titles), status, message: messageOf(errorOf(task)), isRepeat });
      }
    };
    visit(root, []);
    emit("done", { file });
  }
}
