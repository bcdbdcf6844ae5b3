import fc from "fast-check";
import { expect, test } from "vitest";
import { launchQuickly } from "../../src/system/launcher.ts";
import { folder } from "../support/repo.ts";

const env = { PATH: process.env.PATH };
const run = (script, more = {}, ...args) =>
  launchQuickly({ argv: ["sh", "-c", script, "sh", ...args], cwd: "/", env, ...more });

test("arguments, variables and input reach a command as they are, and its two outputs come back apart", async () => {
  const word = fc.string({ unit: fc.constantFrom(..."'\"`$()\\;|&<>*?~#%!- aé𝒳") });
  const cwd = folder();
  await fc.assert(
    fc.asyncProperty(word, word, fc.uint8Array(), async (argument, value, input) => {
      const script = 'cat; printf "%s|%s|%s" "$1" "$VALUE" "$PWD" >&2; exit 3';
      const { code, stdout, stderr } = await run(script, { cwd, variables: { VALUE: value }, input }, argument);
      expect([code, [...stdout], `${stderr}`]).toEqual([3, [...input], `${argument}|${value}|${cwd}`]);
    }),
  );
  expect(`${(await run('printf %s "$VALUE"')).stdout}`).toBe("");
});

test("commands at once each get their own output, however long", async () => {
  const sizes = [0, 1, 65_536, 3_000_000];
  const results = await Promise.all(sizes.map((size) => run(`head -c ${size} /dev/zero`)));
  expect(results.map(({ stdout }) => stdout.length)).toEqual(sizes);
});

test("a command that is killed, alone or with its shell, has given no answer, and the next one runs", async () => {
  for (const victim of ["$$", "$PPID"]) expect((await run(`kill -9 ${victim}`)).code).toBeNull();
  expect((await run("true")).code).toBe(0);
});

test("what cannot be started so is left to the caller", async () => {
  expect(await launchQuickly({ argv: ["no-such-program"], cwd: "/", env })).toBeUndefined();
  for (const more of [{ cwd: `${folder()}/gone` }, { input: "x".repeat(10_000) }, { variables: { A: "a\nb" } }])
    expect(await run("true", more)).toBeUndefined();
});
