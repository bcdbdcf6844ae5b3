/** One of the values, and the majority's where there is one. Of two in the middle, the lower counts. 0 for none. */
export function lowerMedian(values: number[]): number {
  return values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? 0;
}
