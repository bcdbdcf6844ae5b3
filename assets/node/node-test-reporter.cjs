// Loaded twice: by `--require`, to see that the file runs to its end, and as the reporter.
const { readFileSync } = require("fs");
const watchAssertions = require("./assertion-lines.cjs");
const { active, emit, idOf, scopeOf, messageOf } = require("./report.cjs");

const file = process.env.REPOTRIAL_FILE;
let usesRunner = false;
if (active) {
  const lines = readFileSync(file, "utf8").includes("node:test") ? [] : watchAssertions(file);
  // A plain script of assertions is one test, which passes by running to its end.
  process.once("beforeExit", () => {
    if (usesRunner) return;
    for (const titles of [[], ...[...lines].map((line) => [`line ${line}`])])
      emit("result", { file, id: idOf(file, titles), status: "passed" });
    emit("leave", { file });
  });
}

module.exports = async function* report(events) {
  usesRunner = true;
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, titles.length, data.name);
    else if (type === "test:pass" || type === "test:fail") {
      const path = [...titles.slice(0, data.nesting), data.name];
      const { error, type: shape } = data.details;
      const message = messageOf(error && (error.cause || error));
      if (type === "test:fail") yield `${path.join(" > ")}\n${(error.cause && error.cause.stack) || message}\n`;
      // A failed hook invalidates all that ran under it. A suite that fails only because one of its tests did is no
      // error.
      if (type === "test:fail" && error.failureType !== "subtestsFailed") {
        if (data.name === process.argv[1] || data.name === "<root>") emit("error", { file, message });
        else if (shape === "suite" || error.failureType === "hookFailed")
          emit("error", { file, scope: scopeOf(file, path), message });
      }
      if (shape === "suite") continue;
      let status = type === "test:pass" ? "passed" : "failed";
      if (data.skip !== undefined || data.todo !== undefined) status = "skipped";
      emit("result", { file, id: idOf(file, path), status, message });
    } else if (type === "test:diagnostic" && /^(Error|Warning): .*asynchronous activity/.test(data.message)) {
      emit("error", { file, message: messageOf(data.message) });
    } else emit("beat");
  }
  emit("leave", { file });
};
