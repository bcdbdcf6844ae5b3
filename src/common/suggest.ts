import leven from "leven";

/** `Did you mean "x"? `, to stand before further advice, or the empty text if no name is near. */
export function didYouMean(typed: string, names: readonly string[]): string {
  const plain = (name: string) => name.toLowerCase().replace(/[-_ ]/g, "");
  const wanted = plain(typed);
  const [nearest] = names
    .map((name) => ({ name, distance: typoDistance(wanted, plain(name)) }))
    .filter(({ distance }) => Number.isFinite(distance))
    .sort((a, b) => a.distance - b.distance);
  return nearest ? `Did you mean "${nearest.name}"? ` : "";
}

/** How far `typed` is from `name`. It is infinite if `typed` is unlikely to be a typo of it. */
function typoDistance(typed: string, name: string): number {
  if (typed === name) return 0;
  const hasSameLetters = [...name].sort().join() === [...typed].sort().join();
  if (hasSameLetters) return 1;
  const edits = leven(typed, name);
  if (edits <= Math.max(1, typed.length / 3)) return edits;
  const isPrefix = Math.min(typed.length, name.length) >= 4 && (name.startsWith(typed) || typed.startsWith(name));
  return isPrefix ? edits + 0.5 : Number.POSITIVE_INFINITY;
}

/** What to do about a name that is not among `names`. */
export function chooseAmong(typed: string, names: readonly string[]): string {
  return `${didYouMean(typed, names)}Choose one of: ${names.join(", ")}.`;
}
