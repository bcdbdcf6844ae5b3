/** `low` and `high` are the least and the most that it scores, which are the same unless scores are missing. */
interface Point {
  cost: number;
  low: number;
  high: number;
}

/**
 * `front` has the points that no other beats on both counts whatever the missing scores are, cheapest first.
 * `undecided` has those that are on the front with some such scores, and off it with others.
 */
export function paretoFront<Item extends Point>(points: Item[]): { front: Item[]; undecided: Item[] } {
  const isBeaten = (point: Item, ours: "low" | "high", theirs: "low" | "high") =>
    points.some((other) => {
      const isNoWorse = other.cost <= point.cost && other[theirs] >= point[ours];
      return other !== point && isNoWorse && (other.cost < point.cost || other[theirs] > point[ours]);
    });
  const front = points.filter((point) => !isBeaten(point, "low", "high")).sort((a, b) => a.cost - b.cost);
  const undecided = points.filter((point) => !front.includes(point) && !isBeaten(point, "high", "low"));
  return { front, undecided };
}
