/** The points that no other beats on both counts, cheapest first. */
export function paretoFront<Point extends { cost: number; score: number }>(points: Point[]): Point[] {
  const isBeaten = ({ cost, score }: Point) =>
    points.some((other) => other.cost <= cost && other.score >= score && (other.cost < cost || other.score > score));
  return points.filter((point) => !isBeaten(point)).sort((a, b) => a.cost - b.cost);
}
