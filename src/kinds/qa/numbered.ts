export function numbered(texts: string[]): string {
  return texts.map((text, index) => `${index + 1}. ${text.replace(/\s+/g, " ")}`).join("\n");
}
