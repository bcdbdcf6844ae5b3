/** `1 task`, `1,200 tasks`. */
export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}

/** `a, b, c and 4 more`. */
export function some(items: string[], most = 3): string {
  const rest = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + rest;
}

/** `$12.30`, and `$0.0042` for what would round to too little. */
export function dollars(amount: number): string {
  const isSmall = amount > 0 && amount < 0.1;
  const digits = isSmall ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  const text = amount.toLocaleString("en-US", digits);
  return `$${/\.\d$/.test(text) ? `${text}0` : text}`;
}

export function firstLine(text: string): string {
  return text.trim().split("\n", 1)[0]?.trim() ?? "";
}

export function lastLine(text: string): string {
  return text.trim().split("\n").at(-1)?.trim() ?? "";
}

/** The line of a program's output that best says why it failed. It is for messages only. */
export function errorLine(output: string): string {
  return (/^(?:E\s+)?\w*(?:[Ee]rror|Exception)\b.*:.*/m.exec(output)?.[0] ?? lastLine(output)).slice(0, 300);
}

/** Quotes a word for a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A model's reasoning is no part of its reply. Some servers leave out the opening tag, and a cut reply the closing one. */
export function withoutThinking(reply: string): string {
  const end = /(?<![`"' ])<\/think(ing)?>|(?<= )<\/think(ing)?>(?! \p{Ll}|[,.)])/u.exec(reply);
  const opens = /^\s*<think(ing)?>/.test(reply);
  if (!end) return opens ? "" : reply;
  return opens || !reply.slice(0, end.index).includes("<think") ? reply.slice(end.index + end[0].length) : reply;
}

/** How often each item occurs, the most frequent first. */
export function tally(items: string[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** On one line, and cut to so many characters. */
export function shortened(text: string, width: number): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}
