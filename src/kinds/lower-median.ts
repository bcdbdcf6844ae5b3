/** The median, or the lower of the two middle values. So it is always one of the values, or 0 if there are none. */
export function lowerMedian(values: number[]): number {
  const middle = Math.floor((values.length - 1) / 2);
  return values.toSorted((a, b) => a - b)[middle] ?? 0;
}
