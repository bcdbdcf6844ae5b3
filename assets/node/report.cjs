// What the reporters share. Like them, it keeps to syntax that Node 10 knows.
const fs = require("fs");
const path = require("path");

// These are saved first, since tests replace them. The variable is removed so that a runner that a test starts does not
// report.
const { writeSync } = fs;
const { stringify } = JSON;
const root = process.cwd();
const requestFile = process.env.REPOTRIAL_REQUEST;
delete process.env.REPOTRIAL_REQUEST;

const request = requestFile ? JSON.parse(fs.readFileSync(requestFile, "utf8")) : { files: [], skip: [] };
const descriptor = requestFile ? fs.openSync(request.report, "a") : undefined;

function emit(event, fields) {
  if (requestFile) writeSync(descriptor, `${stringify(Object.assign({ event }, fields))}\n`);
}

function fileOf(absolute) {
  return path.relative(root, path.resolve(root, absolute));
}

function idOf(file, titles) {
  return [file, ...titles].join(" > ").split(root).join("<root>");
}

/** The prefix that the ids of a suite's tests share. */
function scopeOf(file, titles) {
  return `${idOf(file, titles)} > `;
}

/**
 * An error's message with its cause, which alone tells why a `fetch` failed. Pass `thrown` if `error` is only its text.
 */
function messageOf(error, thrown = error) {
  const text = String((error && error.message) || error || "");
  const cause = thrown && thrown.cause && (thrown.cause.message || thrown.cause.code);
  return text.trim().slice(0, 500) + (cause ? ` (${String(cause).slice(0, 200)})` : "");
}

module.exports = { active: Boolean(requestFile), request, emit, fileOf, idOf, scopeOf, messageOf };
