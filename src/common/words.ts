/** Formats a count: `1 task`, `1,200 tasks`. */
export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Lists the first few items: `a, b, c and 4 more`. */
export function listSome(items: string[], most = 3): string {
  const rest = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + rest;
}

/** Formats money as `$12.30`. A small amount keeps two significant digits, as in `$0.0042`. */
export function dollars(amount: number): string {
  const isSmall = amount > 0 && amount < 0.1;
  const digits = isSmall ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  const text = amount.toLocaleString("en-US", digits);
  return `$${/\.\d$/.test(text) ? `${text}0` : text}`;
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** Puts the text on one line, and cuts it to `width` characters. */
export function shortened(text: string, width: number): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}
