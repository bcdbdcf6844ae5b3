import { jsonrepair } from "jsonrepair";
import { z } from "zod";
import { hashData } from "../common/hash.ts";
import { parseJson } from "../common/json.ts";

/** `json` is what the model wrote, and `value` what the schema makes of it. */
export type Structured<Value> = { json: unknown; value: Value } | { problem: string };

/**
 * Finds the one JSON value in a reply that fits the schema. It repairs the form (fences, prose, quotes, commas) and
 * never the content: a value that was cut short is not closed, and of two that differ neither is picked. In a reply
 * with prose, a value that repeats text which `prompt` quotes is not taken as the answer.
 */
export function readStructured<Value>(reply: string, schema: z.ZodType<Value>, prompt = ""): Structured<Value> {
  if (/^\s*<think(ing)?>/.test(reply) && !reply.includes("</think")) return { problem: "Its reasoning never ends." };
  const whole = parseJson(reply);
  const found =
    whole === undefined ? bracketed(reply.replace(/^.*<\/think(ing)?>/s, "")) : { texts: [reply], isOpen: false };
  if (found.isOpen) return { problem: "It opens a bracket or a string that it never closes." };
  const quotations = hasProse(reply, found.texts) ? (prompt.match(QUOTATION) ?? []) : [];
  const quoted = withoutSpacing(quotations.join(""));
  const read = found.texts
    .filter((text) => !quoted.includes(withoutSpacing(text)))
    .flatMap((text) => {
      const json = parseJson(text) ?? repaired(text);
      return json === undefined ? [] : [{ json, parsed: schema.safeParse(json) }];
    });
  const valid = read.flatMap(({ json, parsed }) => (parsed.success ? [{ json, value: parsed.data }] : []));
  if (new Set(valid.map(({ json }) => hashData(json))).size > 1)
    return { problem: "It holds several answers that differ." };
  const error = read.at(-1)?.parsed.error;
  return valid[0] ?? { problem: error ? z.prettifyError(error) : "It holds no JSON." };
}

/** Text that a prompt quotes, between tags that end in a hash. */
const QUOTATION = /<([\w-]+-[0-9a-f]{8})>\n.*?\n<\/\1>/gs;

const withoutSpacing = (text: string) => text.replace(/[\s"']/g, "");

/** Whether a reply has words beside its JSON values and their code fences. */
function hasProse(reply: string, values: string[]): boolean {
  let rest = reply;
  for (const value of values) rest = rest.replace(value, "");
  return /\p{L}{2}/u.test(rest.replace(/```\w*/g, ""));
}

/** The repair library would fill a missing value with null, and drop an ellipsis that stands for more items. */
const GAP = /:\s*[,}]|[,[{]\s*(\.\.\.|…)/;
const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\.)*'(?=\s*[,:\]}])/sy;

function repaired(text: string): unknown {
  if (GAP.test(text.replace(new RegExp(STRING, "gs"), '""'))) return undefined;
  try {
    return JSON.parse(jsonrepair(text));
  } catch {
    return undefined;
  }
}

/** Only what starts as JSON does is followed, so that prose may hold a stray bracket. */
const OPENING = /\{(?=\s*(["'}/]|\w+\s*:))|\[(?=\s*["'{\]])/g;

/** The outermost bracketed stretches of a text. */
function bracketed(text: string): { texts: string[]; isOpen: boolean } {
  const texts: string[] = [];
  let end = 0;
  for (const { index: start } of text.matchAll(OPENING)) {
    if (start < end) continue;
    let depth = 0;
    end = start;
    do {
      if (end >= text.length) return { texts, isOpen: true };
      STRING.lastIndex = end;
      const piece = STRING.exec(text)?.[0] ?? (text[end] as string);
      const startsText =
        piece === '"' || (piece === "'" && /[[{,:]\s*$/.test(text.slice(Math.max(start, end - 20), end)));
      if (startsText) return { texts, isOpen: true };
      if (piece === "{" || piece === "[") depth++;
      else if (piece === "}" || piece === "]") depth--;
      end += piece.length;
    } while (depth > 0);
    texts.push(text.slice(start, end));
  }
  return { texts, isOpen: false };
}
