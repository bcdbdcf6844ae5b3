import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { calling, everythingIn, scriptedBench } from "../support/bench.ts";
import { add } from "../support/calculator.ts";
import { folder } from "../support/repo.ts";

const KEY = "zq81-made-up-7f3a9c2e4b";

function hidden(name, value, text) {
  const secrets = new Secrets();
  secrets.addVariable(name, value);
  return secrets.hideInLog(text);
}

test.each([
  ["KEY_2", KEY, `Bearer ${KEY}.`, "Bearer [redacted]."],
  ["DB", "postgres://app:sun%40shine@db/app", "password sun@shine refused", "password [redacted] refused"],
  ["DSN", "host=db password=sunshine", "tried sunshine", "tried [redacted]"],
  ["ACCOUNT", `{"id": 7, "value": "${KEY}"}`, KEY, "[redacted]"],
  ["POOL", `${KEY},${KEY.toUpperCase()}`, KEY.toUpperCase(), "[redacted]"],
  ["LOGIN", "app:sunshine", "YXBwOnN1bnNoaW5l sunshine", "[redacted] [redacted]"],
  ["PHRASE", 'say "friend"', '{"a":"say \\"friend\\""}', '{"a":"[redacted]"}'],
  ["PIN", "4821", "PIN=4821 at line 4821", "PIN=[redacted] at line 4821"],
  ["PASS", "postgres", "postgresql", "postgresql"],
  ["DEBUG", "1", "DEBUG=1 and 1 test", "DEBUG=1 and 1 test"],
  ["API_KEY", "true", "API_KEY=true", "API_KEY=true"],
  ["MAX_TOKENS", "100000", "100000", "100000"],
])("%s=%s is struck from %j as far as it can be a secret", (name, value, text, expected) => {
  expect(hidden(name, value, text)).toBe(expected);
});

const PUNCTUATED = `pa'ss"w$rd <&>\\9x`;
const ACCENTED = "pässwörd-😀-1";

test.each([
  ["Python's repr", PUNCTUATED, String.raw`pa\'ss"w$rd <&>\\9x`],
  ["export -p", PUNCTUATED, String.raw`pa'ss\"w\$rd <&>\\9x`],
  ["set -x", PUNCTUATED, String.raw`pa'\''ss"w$rd <&>\9x`],
  ["shlex.quote", PUNCTUATED, String.raw`pa'"'"'ss"w$rd <&>\9x`],
  ["Go's JSON", PUNCTUATED, String.raw`pa'ss\"w$rd \u003c\u0026\u003e\\9x`],
  ["JSON in JSON", PUNCTUATED, JSON.stringify(JSON.stringify(PUNCTUATED).slice(1, -1)).slice(1, -1)],
  ["XML", PUNCTUATED, String.raw`pa&#39;ss&quot;w$rd &lt;&amp;&gt;\9x`],
  ["a form", PUNCTUATED, `${new URLSearchParams({ a: PUNCTUATED })}`.slice(2)],
  ["Python's JSON", ACCENTED, "p\\u00e4ssw\\u00f6rd-\\ud83d\\ude00-1"],
  ["Python's ascii", ACCENTED, "p\\xe4ssw\\xf6rd-\\U0001f600-1"],
  ["Python's bytes", ACCENTED, "p\\xc3\\xa4ssw\\xc3\\xb6rd-\\xf0\\x9f\\x98\\x80-1"],
  ["git's quoting", ACCENTED, "p\\303\\244ssw\\303\\266rd-\\360\\237\\230\\200-1"],
])("a value is hidden as %s prints it", (_program, value, printed) => {
  expect(hidden("VALUE", value, `got ${printed} here`)).toBe("got [redacted] here");
});

test("any value is hidden as it is, in JSON and in a URL", () => {
  const middles = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(..."\\\"'%&\n\tn5c") }));
  fc.assert(
    fc.property(middles, (middle) => {
      const value = `Zq8${middle}7Tt`;
      for (const printed of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
        expect(hidden("VALUE", value, `(${printed})`)).toBe("([redacted])");
    }),
    { seed: 1, examples: [["é".repeat(990)], ['\\"'.repeat(200)]] },
  );
});

test("a value that is one of our own words leaves an event valid", () => {
  const secrets = new Secrets();
  secrets.addVariable("STREAM", "stdout");
  expect(secrets.hideInData({ type: "stdout", text: "to stdout" })).toEqual({ type: "stdout", text: "to [redacted]" });
});

const open = scriptedBench({ files: { "src/add.js": `// For postgres.\n${add("a - b")}` } });

test("a password that the source holds stays in the patch, and in what the model reads", async () => {
  const command = `sed -i.log 's|a - b;|a + b; // postgres|' src/add.js`;
  const script = calling(["read", { path: "src/add.js" }], ["shell", { command }]);
  using it = await open(script, {}, { PGPASSWORD: "postgres" });
  const { score, submission } = await it.attempt("loop:openai/m", { env: ["PGPASSWORD"] });
  expect(score).toBe(1);
  expect(submission).toContain(" // For postgres.\n");
  expect(submission).toContain("a + b; // postgres\n");
  expect(JSON.stringify(it.model.calls.at(-1))).toContain("For postgres.");
});

test("what the agent left is graded, and no secret in it is stored in the clear or shared", async () => {
  const variables = { BODY: "b - -a", SECOND: KEY, DATABASE_URL: "postgres://app:sunshine@db/app" };
  using it = await open(() => ({}), {}, variables);
  const line = [
    "echo \"console.log('$SECOND'); exports.add = (a, b) => $BODY;\" >src/add.js",
    'printf "\\0%s" "$SECOND" >cache.bin',
    'echo "$DATABASE_URL" | cut -d: -f3 | tee "$SECOND.txt"',
    "env",
  ].join("; ");
  const attempt = await it.attempt(`cmd:${line}`, { env: Object.keys(variables) });
  expect(attempt).toMatchObject({ score: 1, submission: expect.stringContaining("(a, b) => [redacted];") });
  expect(attempt.submission).not.toContain("cache.bin");
  expect(await everythingIn(it.store)).not.toMatch(new RegExp(`${KEY}|sunshine`));

  const output = join(folder(), "fix.repotrial");
  const store = folder();
  await it.trial.export("fix", { format: "archive", output, withoutHistory: true });
  using reader = new Repotrial({ store });
  await reader.import(output);
  const shared = await everythingIn(store);
  const sealed = Buffer.from(/"original":\{"blob":"([^"]+)"/.exec(shared)[1], "base64").toString("hex");
  expect(await everythingIn(it.store)).toContain(sealed);
  expect(shared).not.toContain(sealed);
});
