/** A bare denial, or a denial of concerns. "No check of the token" is a concern. */
const NONE =
  /^\W*(no|none|null|false|n\/a|nothing|not applicable)\s*($|[^\w\s]|(found|identified|detected|noted|apparent)\b)|^\W*(there (is|are) )?no ([\w-]+ ){0,3}(concern|issue|risk|problem|vulnerabilit|implication|impact)/i;

/** Whether a review's field for security says something. Models fill it in even when they have nothing to say. */
export function isConcern(said: unknown): said is string {
  return typeof said === "string" && /\p{L}/u.test(said) && !NONE.test(said);
}
