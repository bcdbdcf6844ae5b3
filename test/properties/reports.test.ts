import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { cargoTest } from "../../src/execution/runners/cargo-test.ts";
import { goTest } from "../../src/execution/runners/go-test.ts";
import { junitCases } from "../../src/execution/runners/junit-xml.ts";
import { parseEvents } from "../../src/execution/runners/test-event.ts";
import { TestRun } from "../../src/execution/runners/test-run.ts";
import { PARSER_NAMES, parserNamed } from "../../src/formats/swe-bench/logs/parsers.ts";
import { MARKERS, readLog } from "../../src/formats/swe-bench/logs/read-log.ts";
import { logWith } from "../support/swe-bench.ts";

const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 6 });
const awkward = textOf(..."a é1\"'\\{}<>&/\u2028", "]]>", "&amp;");
const status = fc.constantFrom("passed", "failed", "skipped");
const end = fc.constantFrom("\n", "\r\n");
const noise = fc.constantFrom("", "{", "{}", "null", "ok 1", '{"event":"result"}', '{"Action":7}', "\0\x1b[0m");
const testsNamed = (name) =>
  fc.uniqueArray(fc.record({ name, status, noise }), { selector: (one) => one.name, minLength: 1, maxLength: 6 });
const resultsIn = (events) => events.filter(({ event }) => event === "result").map(({ id, status }) => [id, status]);
const cutAt = (text, at) => text.slice(0, at % text.trimEnd().length);

describe("our reporters' events", () => {
  const place = { file: fc.constantFrom("a", "a/b", "ab"), id: fc.constantFrom("x", "x > y", "z") };
  const result = fc.record({ event: fc.constant("result"), ...place, status, message: awkward });

  test("come back through noise, and a cut loses only the line that it falls in", () =>
    fc.assert(
      fc.property(fc.array(fc.tuple(result, noise), { minLength: 1 }), end, fc.nat(), (pairs, end, at) => {
        const events = pairs.map(([event]) => event);
        const parts = pairs.map(([event, noise]) => `${end}${noise}${end}${JSON.stringify(event)}`);
        const cut = cutAt(parts.join(""), at);
        expect(parseEvents(parts.join(""))).toEqual(events);
        expect(parseEvents(cut)).toEqual(events.filter((_, at) => cut.startsWith(parts.slice(0, at + 1).join(""))));
      }),
    ));

  test("pass a test, in any order, just if all its results pass and no error covers it", () => {
    const error = fc.record({ event: fc.constant("error"), file: place.file, message: awkward });
    const FILES = { x: "a", "x > y": "a/b", z: "ab" };
    const COVERS = { a: ["x", "x > y"], "a/b": ["x > y"], ab: ["z"] };
    const inItsFile = result.map((event) => ({ ...event, file: FILES[event.id] }));
    fc.assert(
      fc.property(fc.array(fc.oneof(inItsFile, inItsFile, inItsFile, error), { maxLength: 6 }), (events) => {
        const run = new TestRun([]);
        for (const event of events) run.record(event);
        for (const id of Object.keys(FILES)) {
          const own = events.filter((one) => (one.event === "error" ? COVERS[one.file].includes(id) : one.id === id));
          expect(run.passed(id)).toBe(own.length > 0 && own.every((one) => one.status === "passed"));
        }
      }),
    );
  });
});

const goLine = (Action, Test, Output) => JSON.stringify({ Action, Test, Output });
const rustLine = (fields) =>
  `{ ${Object.entries(fields)
    .map(([name, value]) => `"${name}": ${JSON.stringify(value)}`)
    .join(", ")} }`;

const STREAMS = {
  "go test": {
    runner: goTest,
    launch: {
      files: ["a_test.go"],
      invocation: { args: [] },
      tree: { paths: ["a_test.go"], texts: async () => ["func TestA(t *testing.T) {}"] },
    },
    // Go writes a space in a name as an underscore.
    name: awkward.map((name) => `TestA/${name.replace(/\s/g, "_")}`),
    first: [goLine("start")],
    linesOf: ({ name, status, noise }) => [
      goLine("run", name),
      noise,
      goLine("output", name, `${goLine("pass", name)}\nPASS\n`),
      goLine({ passed: "pass", failed: "fail", skipped: "skip" }[status], name),
    ],
    last: goLine("output", undefined, "FAIL\n"),
  },
  "cargo test": {
    runner: cargoTest,
    launch: { files: ["f"], invocation: { targets: { f: ["--lib", "--"] } } },
    name: textOf("a", "é", "_1", "::b"),
    first: ['{"reason":"build-finished","success":true}', rustLine({ type: "suite", event: "started" })],
    linesOf: ({ name, status, noise }) => {
      const event = { passed: "ok", failed: "failed", skipped: "ignored" }[status];
      const stdout = `${rustLine({ type: "test", name, event: "ok" })}\n`;
      return [
        rustLine({ type: "test", event: "started", name }),
        noise + rustLine({ type: "test", name, event, stdout }),
      ];
    },
    last: rustLine({ type: "suite", event: "failed" }),
  },
};

test.each(Object.keys(STREAMS))(
  "%s gives each result, whatever tests print, and a run that is killed gives no other and no end",
  (title) => {
    const { runner, launch, name, first, linesOf, last } = STREAMS[title];
    return fc.assert(
      fc.asyncProperty(testsNamed(name), end, fc.nat(), async (tests, end, at) => {
        const printed = (some) => [...first, ...some.flatMap(linesOf)].join(end);
        const expected = tests.map(({ name, status }) => [`${launch.files[0]} > ${name}`, status]);
        const stdout = printed(tests) + end + last + end;
        const whole = await runner.read(launch, { code: 1, output: "" }, stdout);
        expect([resultsIn(whole), whole.at(-1)]).toEqual([expected, { event: "end" }]);

        const cut = cutAt(stdout, at);
        const events = await runner.read(launch, { code: null, output: "", stopped: "time" }, cut);
        expect(resultsIn(events)).toEqual(expected.filter((_, at) => cut.startsWith(printed(tests.slice(0, at + 1)))));
        expect(events).not.toContainEqual({ event: "end" });
      }),
    );
  },
);

describe("JUnit XML", () => {
  const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");
  const BODIES = {
    passed: ["", "<system-out><![CDATA[<failure/><!ENTITY]]></system-out>", "<!-- <error/> -->", "<flakyFailure/>"],
    failed: ["<failure/>", "<error></error>", '<failure message="">0</failure><failure/>', "<skipped/><error/>"],
    skipped: ["<skipped/>", '<skipped message="no">false</skipped>'],
  };
  const one = fc.record({
    suites: fc.array(awkward, { minLength: 1, maxLength: 3 }),
    name: awkward,
    status,
    form: fc.nat(),
  });
  const cases = fc.array(one, { minLength: 1, maxLength: 5 });
  const element = ({ suites, name, status, form }) =>
    suites.reduceRight(
      (inner, suite) => `<testsuite name="${escaped(suite)}">\r\n${inner}</testsuite>`,
      `<testcase name="${escaped(name)}">${BODIES[status][form % BODIES[status].length]}</testcase>`,
    );
  const report = (all) => `\ufeff<?xml version="1.0"?>\n<testsuites>${all.map(element).join("\n")}</testsuites>`;

  test("gives each case with its suites and its status", () =>
    fc.assert(
      fc.property(cases, (all) => {
        expect(junitCases(report(all))).toMatchObject(all.map(({ form: _form, ...rest }) => rest));
      }),
    ));

  test("that is cut short is no report, since a case could have lost its failure", () =>
    fc.assert(
      fc.property(cases, fc.nat(), (all, at) => {
        expect(junitCases(cutAt(report(all), at))).toBeUndefined();
      }),
    ));
});

describe("SWE-bench's parsers", () => {
  const PIECES = [
    ..."PASSED FAILED ERROR SKIPPED ok FAIL: ERROR: test_a a.py: [ ] ✓ ✕ ✔ ✖ > - -Dtest=a constructor".split(" "),
    " ",
    " ",
    "  ",
    "\n",
    "\n",
    "\r",
    " ... ",
    "--- PASS: ",
    " (1s)",
    "[junit] ",
    "BUILD SUCCESS",
    "not ok 1 ",
    "Starting browser",
    "\x1b[32m",
    "\0",
    "\ud800",
    "\u2028",
    "\x85",
    MARKERS.start,
    MARKERS.end,
  ];
  const soup = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 60, size: "max" });

  test.each(PARSER_NAMES)("%s reads any text, and reads it alike with CRLF", (name) =>
    fc.assert(
      fc.property(soup, (text) => {
        const read = (log) => readLog(log, parserNamed(name).parse, "a__b-1");
        const log = logWith(text.replaceAll("\r", ""));
        expect(read(log.replaceAll("\n", "\r\n"))).toEqual(read(log));
        const { statuses, invalid } = read(logWith(text));
        expect(statuses.size > 0).toBe(invalid === undefined);
      }),
      { numRuns: 50 },
    ),
  );

  const word = (isPass, pass, fail) => (isPass ? pass : fail);
  const PRINTERS = {
    pytest: (id, isPass) => word(isPass, `PASSED ${id}`, `FAILED ${id} - assert PASSED`),
    pytest_v2: (id, isPass) => `\x1b[32m${word(isPass, "PASSED", "FAILED")}\x1b[0m ${id}`,
    seaborn: (id, isPass) => word(isPass, `${id} PASSED [ 5%]`, `FAILED ${id}`),
    django: (id, isPass) => `${id} ... ${word(isPass, "ok", "FAIL")}`,
    sympy: (id, isPass) => `${id} ${word(isPass, "ok", "F")}`,
    gotest: (id, isPass) => `    --- ${word(isPass, "PASS", "FAIL")}: ${id} (0.00s)`,
    cargo: (id, isPass) => `test ${id} ... ${word(isPass, "ok", "FAILED")}`,
    jest: (id, isPass) => `  ${word(isPass, "✓", "✕")} ${id} (3 ms)`,
    vitest: (id, isPass) => ` ${word(isPass, "✓", "×")} ${id} 3ms`,
    tap: (id, isPass) => `${word(isPass, "ok", "not ok")} 7 ${id}`,
    maven: (id, isPass) => `+ mvn test -Dtest=${id}\n[INFO] BUILD ${word(isPass, "SUCCESS", "FAILURE")}`,
    ant: (id, isPass) => `  [junit] [${word(isPass, "PASS", "FAIL")}] ${id}`,
    gradle_custom: (id, isPass) => `${id} ${word(isPass, "PASSED", "FAILED")}`,
  };
  const id = textOf("a", "é", "_", "::b", "[1]").map((name) => `test_${name}`);

  test.each(Object.keys(PRINTERS))("%s gives each test the last status that was printed between the markers", (name) =>
    fc.assert(
      fc.property(fc.array(fc.tuple(id, fc.boolean()), { minLength: 1 }), (tests) => {
        const print = (some) => some.map((one) => `${PRINTERS[name](...one)}\nsome output\n`).join("");
        const log = logWith(print(tests), print(tests.map(([id, isPass]) => [id, !isPass])));
        expect(readLog(log, parserNamed(`parse_log_${name}`).parse, "a__b-1").statuses).toEqual(
          new Map(tests.map(([id, isPass]) => [id, word(isPass, "PASSED", "FAILED")])),
        );
      }),
      { numRuns: 30 },
    ),
  );
});
