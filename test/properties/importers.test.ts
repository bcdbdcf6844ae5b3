import fc from "fast-check";
import { expect, test } from "vitest";
import { library } from "../support/product.ts";
import { fileWith, rowWith } from "../support/swe-bench.ts";
import { ACCENTED, ENCODINGS, pullWith } from "../untidy/saved.ts";

const text = fc
  .string({ unit: fc.constantFrom(ACCENTED, "a", " ", "\n", "\r\n", '"', "\\", "NaN", "#", "},{"), maxLength: 8 })
  .map((middle) => `A${middle}z`);

/** Each set's row around a text, and where a task has that text. */
const SETS = {
  "SWE-bench": [(id, said) => rowWith({ instance_id: id, problem_statement: said }), (task) => task.prompt],
  "SWR-Bench": [
    (id, said) =>
      pullWith({ instance_id: id, changes: [{ change_type: "F.2", change_discussion: { discussion_summary: said } }] }),
    (task) => task.key.findings[0].summary,
  ],
  "SWE-QA": [(id, said) => ({ question: `What is ${id}?`, answer: said }), (task) => task.key.answer],
};

const LAYOUTS = {
  lines: (rows) => rows.map((row) => JSON.stringify(row)).join("\n"),
  "spaced lines": (rows) => rows.map((row) => `\n \t\n  ${JSON.stringify(row)} \n`).join(""),
  array: (rows) => JSON.stringify(rows),
  "indented array": (rows) => `\n${JSON.stringify(rows, null, "\t")}\n`,
};
const saving = fc.record({
  layout: fc.constantFrom(...Object.keys(LAYOUTS)),
  end: fc.constantFrom("\n", "\r\n", "\r"),
});

test.each(Object.keys(SETS).flatMap((set) => Object.keys(ENCODINGS).map((encoding) => [set, encoding])))(
  "%s in %s gives every row's text exactly, in any layout",
  async (set, encoding) => {
    const [rowOf, textIn] = SETS[set];
    using trial = library();
    await fc.assert(
      fc.asyncProperty(fc.array(text, { maxLength: 2 }), saving, async (more, { layout, end }) => {
        const texts = [ACCENTED, ...more];
        const content = LAYOUTS[layout](texts.map((said, at) => rowOf(`flask-${at}`, said))).replaceAll("\n", end);
        const { name, tasks } = await trial.import(fileWith("flask.jsonl", ENCODINGS[encoding](content)));
        const read = {};
        for (const { id } of tasks) read[id] = textIn((await trial.task(name, id)).tasks[0]);
        expect(read).toEqual(Object.fromEntries(texts.map((said, at) => [`flask-${at}`, said])));
      }),
      { numRuns: 6, seed: encoding.length + set.length },
    );
  },
);

test.each(Object.keys(SETS))("%s that is cut short inside a row is refused on that line", async (set) => {
  using trial = library();
  const rows = [0, 1, 2].map((at) => SETS[set][0](`flask-${at}`, ACCENTED));
  const whole = fc.constantFrom(LAYOUTS.lines(rows), JSON.stringify(rows, null, 1));
  await fc.assert(
    fc.asyncProperty(whole, fc.nat(), async (content, at) => {
      const cut = content.slice(0, 1 + (at % (content.length - 1))).trimEnd();
      fc.pre(!cut.endsWith("}"));
      await expect(trial.import(fileWith("flask.jsonl", cut))).rejects.toThrow(
        `line ${cut.split("\n").length}: this is not valid JSON`,
      );
    }),
    { numRuns: 25 },
  );
});
