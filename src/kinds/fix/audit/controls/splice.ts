/** A text that takes the place of a range of another. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** The splices must not overlap. `offset` is where `text` starts in the file that their positions refer to. */
export function spliced(text: string, splices: Splice[], offset = 0): string {
  let result = "";
  let position = 0;
  for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(position, splice.start - offset) + splice.text;
    position = splice.end - offset;
  }
  return result + text.slice(position);
}
