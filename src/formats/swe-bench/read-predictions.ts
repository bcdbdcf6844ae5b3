import { parse } from "node:path";
import { z } from "zod";
import { messageOf, UserError } from "../../core/errors.ts";
import { readTextFile } from "../../core/read-text-file.ts";

const Prediction = z.object({
  instance_id: z.string().trim().min(1),
  model_name_or_path: z.string().nullish(),
  // Required: a file that calls it something else would otherwise score 0 throughout.
  model_patch: z.string().nullable(),
});

export interface Predictions {
  model: string;
  /** By instance id. Of a repeated id, the last counts. */
  patches: Map<string, string>;
}

const LARGEST_MB = 400;
const NEXT = "Each prediction needs instance_id and model_patch, in JSON Lines, a JSON array or a JSON object.";

/** Reads a predictions file in any of the official shapes. It may hold the predictions of several models. */
export async function readPredictions(file: string): Promise<Predictions[]> {
  const models = new Map<string, Map<string, string>>();
  for (const [place, row] of rowsOf(await readTextFile(file, LARGEST_MB), file)) {
    const parsed = Prediction.safeParse(row);
    if (!parsed.success) {
      const [issue] = parsed.error.issues;
      throw new UserError(
        "bad-predictions",
        `${file}, ${place}: ${[...(issue?.path ?? []), issue?.message].join(": ")}`,
        NEXT,
      );
    }
    const model = parsed.data.model_name_or_path || parse(file).name;
    models.set(model, (models.get(model) ?? new Map()).set(parsed.data.instance_id, parsed.data.model_patch ?? ""));
  }
  if (models.size === 0) throw new UserError("bad-predictions", `${file} holds no predictions.`, NEXT);
  return [...models].map(([model, patches]) => ({ model, patches }));
}

function rowsOf(text: string, file: string): [place: string, row: unknown][] {
  let whole: unknown;
  try {
    whole = JSON.parse(text);
  } catch (error) {
    // One document that is broken somewhere, and not one object a line.
    if (/^\s*(\[|\{\s*\n)/.test(text)) {
      const offset = Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? text.length);
      throw notJson(file, text.slice(0, offset).split("\n").length);
    }
  }
  if (Array.isArray(whole)) return whole.map((row, index) => [`entry ${index + 1}`, row]);
  if (typeof whole === "object" && whole !== null) {
    const entries = Object.entries(whole);
    if (!entries.every(([, row]) => typeof row === "object" && row !== null)) return [["line 1", whole]];
    return entries.map(([id, row]) => [`entry "${id}"`, { instance_id: id, ...row }]);
  }
  return text.split(/\r\n?|\n/).flatMap((line, index): [string, unknown][] => {
    try {
      return line.trim() === "" ? [] : [[`line ${index + 1}`, JSON.parse(line.trim())]];
    } catch {
      throw notJson(file, index + 1);
    }
  });
}

function notJson(file: string, line: number): UserError {
  return new UserError("bad-predictions", `${file}, line ${line}: this is not valid JSON.`, NEXT);
}
