// A plain script can end quietly without reaching its assertions, as when it awaits what never settles.
// So the lines on which it asserted are reported too, and must all be reached again.
const assert = require("assert");
const { syncBuiltinESMExports } = require("module");

/** Returns a set that fills with the lines of `file` from which a method of `assert` is called. */
module.exports = function watchAssertions(file) {
  const lines = new Set();
  for (const holder of [assert, assert.strict]) {
    for (const [name, method] of Object.entries(holder)) {
      if (typeof method !== "function" || !/^[a-z]/.test(name) || name === "strict") continue;
      holder[name] = function (...args) {
        const line = /^:(\d+):/.exec(String(new Error().stack).split(`/${file}`)[1]);
        if (line) lines.add(line[1]);
        return method.apply(this, args);
      };
    }
  }
  syncBuiltinESMExports();
  return lines;
};
