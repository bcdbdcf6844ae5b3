import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeBlob, decodeUserFile } from "../../src/system/decode-text.ts";

test("valid UTF-8 is never misread, however little of it is not ASCII", () => {
  const texts = fc.string({ unit: "binary" }).filter((text) => !/^\uFEFF|\0/.test(text));
  fc.assert(
    fc.property(texts, fc.nat(2000), (rare, padding) => {
      const text = "the price ".repeat(padding) + rare;
      expect(decodeUserFile(Buffer.from(text))).toBe(text);
      expect(decodeBlob(Buffer.from(text))).toBe(text);
    }),
    { seed: 1 },
  );
});

test("a short file in UTF-16 needs no byte order mark", () => {
  expect(decodeUserFile(Buffer.from("a: é\n", "utf16le"))).toBe("a: é\n");
  expect(decodeUserFile(Buffer.from("a: é\n", "utf16le").swap16())).toBe("a: é\n");
});

test("a line of Windows-1252 is read after a start in UTF-8 with a mark", () => {
  const bytes = Buffer.concat([Buffer.from("\uFEFF✓\n"), Buffer.from("5 \x80", "latin1")]);
  expect(decodeUserFile(bytes)).toBe("✓\n5 €");
});
