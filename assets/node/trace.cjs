// Records which of the project's functions each test calls. See `trace.ts` for the format.
// The probes reach it through `process`, which runners hand on to the contexts that they make.
const { AsyncLocalStorage } = require("async_hooks");
const { appendFileSync, readFileSync } = require("fs");
const { threadId } = require("worker_threads");

const MOST_NODES = 3000;
const MOST_CALLS = 50000;
const LONGEST_TEXT = 200;

const request = JSON.parse(readFileSync(process.env.REPOTRIAL_TRACE_REQUEST, "utf8"));
const output = `${request.output}/${process.pid}-${threadId}`;
const frames = new AsyncLocalStorage();
const openTests = new Set();

function isLiteral(value, depth) {
  if (Array.isArray(value)) return depth < 2 && value.length <= 8 && value.every((item) => isLiteral(item, depth + 1));
  if (typeof value === "string") return value.length <= LONGEST_TEXT;
  return value === null || typeof value === "boolean" || Number.isFinite(value);
}

function argumentsText(args) {
  const given = args.slice();
  while (given.length > 0 && given[given.length - 1] === undefined) given.pop();
  if (!given.every((value) => isLiteral(value, 0))) return undefined;
  return given.map((value) => JSON.stringify(value)).join(", ");
}

function errorOf(error) {
  const type = error && error.constructor ? error.constructor.name : "";
  const message = error && typeof error.message === "string" ? error.message : "";
  return { type: String(type), message: message.slice(0, LONGEST_TEXT) };
}

/** Runs a function's body in a frame, and tells how it ended. */
function runIn(frame, body, isAsync, onReturn, onError) {
  const returned = (value) => {
    frame.isOver = true;
    onReturn(value);
    return value;
  };
  const failed = (error) => {
    frame.isOver = true;
    onError(error);
    throw error;
  };
  if (isAsync) return frames.run(frame, body).then(returned, failed);
  let value;
  try {
    value = frames.run(frame, body);
  } catch (error) {
    failed(error);
  }
  return returned(value);
}

/** A call that comes from no test's code, as a server's does, belongs to the test that is running, if only one is. */
function testOf(frame) {
  if (frame && openTests.has(frame.test)) return frame.test;
  return openTests.size === 1 ? openTests.values().next().value : undefined;
}

process.repotrialTest = (file, name, suite, isAsync, body) => {
  const test = { calls: [], children: new Map(), count: 0, isCut: false };
  openTests.add(test);
  const save = () => {
    openTests.delete(test);
    const { isCut, hasGap } = test;
    appendFileSync(output, `${JSON.stringify({ file, name, suite, isCut, hasGap, calls: isCut ? [] : test.calls })}\n`);
  };
  return runIn({ test, node: -1 }, body, isAsync, save, save);
};

process.repotrialCall = (path, line, args, isAsync, body) => {
  const caller = frames.getStore();
  const test = testOf(caller);
  if (!test || test.isCut) return body();
  test.isCut = ++test.count > MOST_CALLS || test.calls.length >= MOST_NODES;
  const parent = caller && caller.test === test && !caller.isOver ? caller.node : -1;
  const key = `${parent} ${line} ${path}`;
  if (parent < 0 || !test.children.has(key)) {
    test.children.set(key, test.calls.length);
    test.calls.push({ path, line, parent, args: parent < 0 && args ? argumentsText(args) : undefined });
  }
  const node = test.children.get(key);
  const call = test.calls[node];
  const onReturn = (value) => {
    const isPlain = (typeof value === "string" || Number.isInteger(value)) && isLiteral(value, 0);
    call.hasReturned = true;
    call.value = isPlain && !(args || []).includes(value) ? value : undefined;
  };
  return runIn({ test, node }, body, isAsync, onReturn, (error) => {
    call.error = errorOf(error);
  });
};

/** A function that cannot be followed, such as a generator, has started. */
process.repotrialGap = () => {
  const test = testOf(frames.getStore());
  if (test) test.hasGap = true;
};
