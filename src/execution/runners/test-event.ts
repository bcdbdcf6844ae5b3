import { z } from "zod";
import { lastLine } from "../../common/lines.ts";

export const Status = z.enum(["passed", "skipped", "failed"]);
export type Status = z.infer<typeof Status>;

/** What our reporters write, one JSON object a line, as it happens. A run that is cut short loses nothing before it. */
export const TestEvent = z.discriminatedUnion("event", [
  /** Work on a file begins, pauses, or is over for good. */
  z.object({ event: z.enum(["enter", "leave", "done"]), file: z.string() }),
  /** Only reporters that can skip a test by its id tell when one starts. */
  z.object({ event: z.literal("start"), file: z.string(), id: z.string() }),
  z.object({
    event: z.literal("result"),
    file: z.string(),
    id: z.string(),
    status: Status,
    message: z.string().optional(),
    /** The same test was reported before, as opposed to another with its id. */
    isRepeat: z.boolean().optional(),
  }),
  /**
   * A failure outside any test. It fails the ids that start with `scope`, or else the file or folder, or else the run.
   */
  z.object({
    event: z.literal("error"),
    file: z.string().optional(),
    scope: z.string().optional(),
    message: z.string(),
  }),
  z.object({ event: z.enum(["beat", "end"]) }),
]);
export type TestEvent = z.infer<typeof TestEvent>;

export function parseEvents(text: string): TestEvent[] {
  return jsonLines(text, TestEvent);
}

/** A line that does not fit the schema, such as one that a kill cut short, is skipped: it cannot make a test pass. */
export function jsonLines<Line>(text: string, schema: z.ZodType<Line>): Line[] {
  return text.split("\n").flatMap((line) => {
    try {
      return line.trimStart().startsWith("{") ? [schema.parse(JSON.parse(line))] : [];
    } catch {
      return [];
    }
  });
}

/** A test that does not compile has failed. */
export function failedToBuild(files: string[], output: string): TestEvent[] {
  const message = `It does not build or start: ${lastLine(output).slice(0, 400)}`;
  return [...files.map((file): TestEvent => ({ event: "error", file, message })), { event: "end" }];
}
