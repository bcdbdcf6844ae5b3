import leven from "leven";

/** `Did you mean "x"? `, to stand before further advice, or the empty text if no name is near. */
export function didYouMean(typed: string, names: readonly string[]): string {
  const plain = (name: string) => name.toLowerCase().replace(/[-_ ]/g, "");
  const wanted = plain(typed);
  const distance = (name: string) => {
    if ([...name].sort().join() === [...wanted].sort().join()) return name === wanted ? 0 : 1;
    const edits = leven(wanted, name);
    const isPart = Math.min(wanted.length, name.length) >= 4 && (name.startsWith(wanted) || wanted.startsWith(name));
    return edits <= Math.max(1, wanted.length / 3) ? edits : isPart ? edits + 0.5 : Number.POSITIVE_INFINITY;
  };
  const [nearest] = names
    .map((name) => ({ name, distance: distance(plain(name)) }))
    .filter((one) => Number.isFinite(one.distance))
    .sort((a, b) => a.distance - b.distance);
  return nearest ? `Did you mean "${nearest.name}"? ` : "";
}

/** What to do about a name that is not among `names`. */
export function chooseAmong(typed: string, names: readonly string[]): string {
  return `${didYouMean(typed, names)}Choose one of: ${names.join(", ")}.`;
}
