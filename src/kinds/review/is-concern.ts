const DENIAL = /^\W*(there (is|are) |I (see|found|have) )?(no|none|null|false|n\/a|nothing|not applicable)\b/i;
/** What begins as a denial may be a complaint, as "No check of the token" is. It then names a line or a safeguard. */
const COMPLAINT =
  /^\W*(there (is|are) )?no ([\w-]+ )?(check|validation|verification|sanitis|sanitiz|escaping|authenticat|authoris|authoriz|limit|protection)/i;
const OF_CONCERNS = /^\W*(\S+ ){1,6}(concern|issue|risk|problem|vulnerabilit|implication|impact|change)/i;

/** Whether a review's field for security says something. Models fill it in even when they have nothing to say. */
export function isConcern(said: unknown): said is string {
  if (typeof said !== "string" || !/\p{L}/u.test(said)) return false;
  return !DENIAL.test(said) || ((COMPLAINT.test(said) || /\.\w+:\d/.test(said)) && !OF_CONCERNS.test(said));
}
