// Runs each test file in a process of its own, as `node --test` does. That command reports a test under the file
// that called `test()`, which may be a helper, and gives no sign of which file is running.
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const { request, requestFile, emit } = require("./report.cjs");

const reporter = path.join(__dirname, "node-test-reporter.cjs");
const [program, ...args] = process.argv.slice(2);
let failed = false;

for (const file of request.files) {
  emit("enter", { file });
  const from = fs.statSync(request.report).size;
  const { status, signal } = spawnSync(
    program,
    ["--require", reporter, `--test-reporter=${reporter}`, ...args, `./${file}`],
    {
      stdio: ["ignore", "inherit", "inherit"],
      env: Object.assign({}, process.env, { REPOTRIAL_REQUEST: requestFile, REPOTRIAL_FILE: file }),
    },
  );
  const wrote = fs.readFileSync(request.report).subarray(from).toString();
  const has = (text) => wrote.includes(text);
  const ended = has('"event":"leave"');
  if (!ended || (status !== 0 && !has('"status":"failed"') && !has('"event":"error"'))) {
    emit("error", { file, message: `The file's process ended early or in error (${signal || `status ${status}`}).` });
  }
  emit("done", { file });
  failed = failed || status !== 0;
}

emit("end");
process.exitCode = failed ? 1 : 0;
