/** Text to put in place of the characters from `start` to `end`, or else before `start`. It holds no line break. */
export interface Probe {
  start: number;
  end?: number;
  text: string;
}

/** Probes at one position keep their order. Every line keeps its number. */
export function withProbes(text: string, probes: Probe[]): string {
  const parts: string[] = [];
  let done = 0;
  for (const { start, end = start, text: added } of probes.toSorted((a, b) => a.start - b.start)) {
    parts.push(text.slice(done, start), added);
    done = end;
  }
  return parts.join("") + text.slice(done);
}
