const { emit, fileOf, idOf, messageOf } = require("./report.cjs");

// The tests run in this process. Like Jest's workers, they must not take our arguments for their own.
process.argv.length = 2;

module.exports = class {
  onTestStart(test) {
    emit("enter", { file: fileOf(test.path) });
  }

  onTestCaseResult() {
    emit("beat");
  }

  onTestResult(test, result) {
    const file = fileOf(test.path);
    for (const { ancestorTitles, title, status, failureMessages, failureDetails = [] } of result.testResults) {
      emit("result", {
        file,
        id: idOf(file, [...ancestorTitles, title]),
        status: status === "passed" || status === "failed" ? status : "skipped",
        message: messageOf(failureMessages[0], failureDetails[0]),
      });
    }
    // The file did not load, or a hook failed outside any test.
    if (result.testExecError) {
      emit("error", { file, message: messageOf(result.testExecError.message || result.failureMessage) });
    }
    emit("done", { file });
  }

  onRunComplete() {
    emit("end");
  }
};
