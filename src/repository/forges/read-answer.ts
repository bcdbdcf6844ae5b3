import { z } from "zod";
import { isoDate } from "../../common/dates.ts";
import { Fault } from "../../domain/errors.ts";
import { FORGE_OUTAGE } from "./transport.ts";

export const time = z.string().transform(isoDate);
export const text = z
  .string()
  .nullish()
  .transform((value) => (value ?? "").replaceAll("\r\n", "\n"));

export function parseReply<Value>(schema: z.ZodType<Value>, json: unknown): Value {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const next = "Check forge.url and forge.type. --forge none builds from git alone.";
  throw new Fault(FORGE_OUTAGE, `The forge's reply cannot be read: ${issue?.path.join(".")}: ${issue?.message}`, {
    next,
  });
}
