export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** A dot, in pixels, and the width of its label. */
export interface Dot {
  x: number;
  y: number;
  width: number;
}

/** Where a label starts, from its dot. `dy` is to the middle of its line. */
export interface Offset {
  dx: number;
  dy: number;
}

export const LINE_HEIGHT = 17;
const DOT_RADIUS = 6;
const GAP = 10;

const overlap = (a: Box, b: Box) =>
  Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left)) *
  Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));

function boxOf({ x, y, width }: Dot, { dx, dy }: Offset): Box {
  return { left: x + dx, right: x + dx + width, top: y + dy - LINE_HEIGHT / 2, bottom: y + dy + LINE_HEIGHT / 2 };
}

/** Puts each label at the nearest place in the frame that covers no dot and no other label. */
export function placeLabels(dots: Dot[], frame: Box): Offset[] {
  const taken = dots.map(({ x, y }) => ({
    left: x - DOT_RADIUS,
    right: x + DOT_RADIUS,
    top: y - DOT_RADIUS,
    bottom: y + DOT_RADIUS,
  }));
  return dots.map((dot) => {
    const offsets = offsetsIn(frame, dot);
    const isFree = (offset: Offset) => taken.every((box) => overlap(box, boxOf(dot, offset)) === 0);
    const offset = offsets.find(isFree) ?? offsets[0] ?? { dx: GAP, dy: 0 };
    taken.push(boxOf(dot, offset));
    return offset;
  });
}

/** The nearest come first. */
function offsetsIn(frame: Box, dot: Dot): Offset[] {
  const sides = [GAP, -GAP - dot.width].filter(
    (dx) => dot.x + dx >= frame.left && dot.x + dx + dot.width <= frame.right,
  );
  const starts = sides.length > 0 ? sides : [frame.right - dot.width - dot.x];
  const offsets: Offset[] = [];
  for (let distance = 0; distance < frame.bottom - frame.top; distance += 2) {
    // The best place is a little above the dot, since the line of the Pareto front runs level with it.
    for (const dy of [-10 - distance, -10 + distance]) offsets.push(...starts.map((dx) => ({ dx, dy })));
  }
  return offsets.filter((offset) => boxOf(dot, offset).top >= frame.top && boxOf(dot, offset).bottom <= frame.bottom);
}
