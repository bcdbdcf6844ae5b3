export function firstLine(text: string): string {
  return text.trim().split("\n", 1)[0]?.trim() ?? "";
}

export function lastLine(text: string): string {
  return text.trim().split("\n").at(-1)?.trim() ?? "";
}

/** The line of a program's output that best says why it failed. It is for messages only. */
export function errorLine(output: string): string {
  const exception = /^(?:E\s+)?\w*(?:[Ee]rror|Exception)\b.*:.*/m.exec(output)?.[0];
  return (exception ?? lastLine(output)).slice(0, 300);
}
