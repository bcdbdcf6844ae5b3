import { expect, test } from "vitest";
import { readTranscript, writeTranscript } from "../../src/domain/transcript.ts";

test("a tool call without input is read back from a stored transcript", () => {
  const call = { type: "tool-call", id: "1", name: "list", input: undefined, at: "2024-01-05T10:00:00Z" };
  expect(readTranscript(writeTranscript([call]))).toEqual([call]);
});
