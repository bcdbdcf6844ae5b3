import { holds, overlaps, type Span } from "./literals.ts";
import type { ValueRequirement } from "./requirements.ts";

const MAX_EXAMPLE_LINES = 30;
const MAX_LINE_LENGTH = 300;

/**
 * Code that shows the values of one test with all that leads to them. The test's comments are left out, since they may
 * tell how, and so are its other assertions and rows. Undefined if the example would be too long.
 */
export function exampleOf(values: [ValueRequirement, ...ValueRequirement[]]): string | undefined {
  const [{ versions, expectation }] = values;
  const { file, before, after } = versions;
  const { test } = expectation;
  const shown = values.map((value) => value.expectation);
  const lines = file.after.text.split("\n");
  const textOf = (spans: Span[], hidden: Span[] = []) => {
    const isIn = (line: number) => (span: Span) => span.first <= line && line <= span.last;
    const kept = lines.filter(
      (text, index) => text.trim() && spans.some(isIn(index + 1)) && !hidden.some(isIn(index + 1)),
    );
    const fits = kept.length <= MAX_EXAMPLE_LINES && kept.every(({ length }) => length <= MAX_LINE_LENGTH);
    return fits ? unindented(kept) : undefined;
  };

  // The agent can read the rest of a test that the base commit has.
  const isOld = before.blocks.some(({ name }) => name === test?.name);
  const isChanged = values.some(({ causes }) => causes.some(({ type }) => type === "changed"));
  const bare = textOf(shown, after.comments);
  if (!test || (isOld && isChanged)) return bare;

  const others = [
    ...after.assertions,
    ...after.furtherCases,
    ...after.expectations.filter(({ isRow }) => isRow),
    ...after.blocks.filter((block) => block !== test),
  ];
  const hidden = others.filter((span) => holds(test, span) && !shown.some((kept) => overlaps(kept, span)));
  // The assertion for a row or a variable comes after it, and must stay.
  const isAsserted = shown.every(({ isRow, isVariable }) => !isRow && !isVariable);
  // Code without closing brackets can end anywhere.
  const upToLastValue = { first: test.first, last: Math.max(...shown.map(({ last }) => last)) };
  const whole = isAsserted
    ? textOf([file.grammar === "python" ? upToLastValue : test], [...hidden, ...after.comments])
    : textOf([test], [...hidden.filter((span) => !after.assertions.includes(span)), ...after.comments]);
  const speaksForItself =
    isOld || shown.every(({ isRow, exception, strings }) => isRow || exception || strings.some(isMessage));
  return whole ?? (speaksForItself ? bare : undefined);
}

const isMessage = (text: string) => /\p{L}{2} \p{L}+ \p{L}{2}/u.test(text);

function unindented(lines: string[]): string {
  const indent = /^\s*/.exec(lines[0] ?? "")?.[0] ?? "";
  return lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line).trimEnd()).join("\n");
}
