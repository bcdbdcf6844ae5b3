const OPENING_TAG = /^\s*<think(ing)?>/;
/** A tag that is quoted, or that stands inside a sentence, is only being mentioned. */
const CLOSING_TAG = /(?<![`"' ])<\/think(ing)?>|(?<= )<\/think(ing)?>(?! \p{Ll}|[,.)])/u;

/** Removes a model's reasoning from its reply. Some servers omit the opening tag, and a truncated reply lacks the closing one. */
export function withoutThinking(reply: string): string {
  const closing = CLOSING_TAG.exec(reply);
  const startsWithThinking = OPENING_TAG.test(reply);
  if (!closing) return startsWithThinking ? "" : reply;
  const opensLater = !startsWithThinking && reply.slice(0, closing.index).includes("<think");
  return opensLater ? reply : reply.slice(closing.index + closing[0].length);
}
