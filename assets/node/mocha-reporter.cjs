// Loaded twice: by `--require`, where it takes over the loading of files, and as the reporter.
const path = require("path");
const { request, emit, fileOf, idOf, scopeOf, messageOf } = require("./report.cjs");

const Mocha = require(require.resolve("mocha", { paths: [process.cwd()] }));
const { prototype } = Mocha.prototype ? Mocha : Mocha.Mocha || Mocha.default;
const skip = new Set(request.skip);

function titlesOf(node) {
  return node.root || !node.parent ? [] : [...titlesOf(node.parent), node.title];
}

function describe(test) {
  const file = fileOf(test.file || "");
  return { file, id: idOf(file, titlesOf(test)) };
}

function prune(suite) {
  suite.tests = suite.tests.filter((test) => !skip.has(describe(test).id));
  suite.suites.forEach(prune);
}

/** Loads the files one by one. Mocha adds the configured files to ours, and gives up on all if one does not load. */
function* oneFileAtATime(mocha) {
  const isWanted = (file) => request.files.includes(fileOf(file)) || !request.suite.includes(fileOf(file));
  const files = [...new Set(mocha.files.map((file) => path.resolve(file)))].filter(isWanted);
  for (const absolute of files) {
    const file = fileOf(absolute);
    mocha.files = [absolute];
    emit("enter", { file });
    yield (error) => {
      console.error(error);
      emit("error", { file, message: messageOf(error) });
    };
    emit("leave", { file });
  }
  mocha.files = files;
  prune(mocha.suite);
}

// Every test runs, and in this process, whatever the configuration says about `bail` and `parallel`.
const { loadFiles, loadFilesAsync } = prototype;
prototype.parallelMode = function () {
  return this;
};
prototype.bail = function () {
  return this;
};
prototype.loadFiles = function (done) {
  for (const fail of oneFileAtATime(this)) {
    try {
      loadFiles.call(this);
    } catch (error) {
      fail(error);
    }
  }
  if (done) done();
};
if (loadFilesAsync) {
  prototype.loadFilesAsync = async function (options) {
    for (const fail of oneFileAtATime(this)) await loadFilesAsync.call(this, options).catch(fail);
  };
}

module.exports = function Reporter(runner) {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const result = (test, status, error) => {
    counts[status]++;
    emit("result", Object.assign(describe(test), { status, message: messageOf(error) }));
  };
  const isTop = (suite) => suite.parent && suite.parent.root && suite.file;
  runner.on("suite", (suite) => isTop(suite) && emit("enter", { file: fileOf(suite.file) }));
  runner.on("suite end", (suite) => isTop(suite) && emit("leave", { file: fileOf(suite.file) }));
  runner.on("test", (test) => emit("start", describe(test)));
  runner.on("pass", (test) => result(test, "passed"));
  runner.on("pending", (test) => result(test, "skipped"));
  runner.on("fail", (failed, error) => {
    console.error(`${titlesOf(failed).join(" > ")}\n${(error && error.stack) || error}`);
    if (failed.type === "test") return result(failed, "failed", error);
    const suite = failed.parent;
    const file = failed.file || (suite && suite.file);
    if (!file) return emit("error", { message: messageOf(error) });
    const titles = suite ? titlesOf(suite) : [];
    emit("error", {
      file: fileOf(file),
      scope: titles.length ? scopeOf(fileOf(file), titles) : "",
      message: messageOf(error),
    });
  });
  runner.on("end", () => {
    console.error(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
    emit("end");
  });
};
