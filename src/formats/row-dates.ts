import { z } from "zod";
import { isoDate, notADate, readDate } from "../common/dates.ts";

/** A row's date, in milliseconds since 1970. */
export const Moment = z.union([z.string(), z.number()], "expected a date").transform((written, context) => {
  const date = readDate(written);
  if (!date) context.addIssue(`${notADate(written)}. Write it as 2024-03-31 or 2024-03-31T10:00:00Z.`);
  return date?.start ?? 0;
});

/** What tables put where they have no date. */
const NO_DATE = /^(0|none|null|na[nt]|n\/a)?$/i;

/** A date as `isoDate` writes it, or the empty string if the row has none. */
export const OptionalDate = z
  .preprocess((value) => (NO_DATE.test(String(value).trim()) ? undefined : value), Moment.optional())
  .optional()
  .transform((moment) => (moment === undefined ? "" : isoDate(moment)));
