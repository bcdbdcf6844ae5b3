const DENIAL = /^\W*(there (is|are) |I (see|found|have) )?(no|none|null|false|n\/a|nothing|not applicable)\b/i;
/** What begins as a denial may be a complaint, as "No check of the token" is. It then names a line or a safeguard. */
const SAFEGUARD =
  /check|validation|verification|sanitis|sanitiz|escaping|authenticat|authoris|authoriz|limit|protection/.source;
const COMPLAINT = new RegExp(String.raw`^\W*(there (is|are) )?no ([\w-]+ )?(${SAFEGUARD})`, "i");
const MENTIONS_CONCERNS = /^\W*(\S+ ){1,6}(concern|issue|risk|problem|vulnerabilit|implication|impact|change)/i;

/** Whether a review's field for security says something. Models fill it in even when they have nothing to say. */
export function isConcern(value: unknown): value is string {
  if (typeof value !== "string" || !/\p{L}/u.test(value)) return false;
  if (!DENIAL.test(value)) return true;
  const namesLine = /\.\w+:\d/.test(value);
  return (COMPLAINT.test(value) || namesLine) && !MENTIONS_CONCERNS.test(value);
}
