import { link, type Markish, type ScaleOptions, scale, text } from "@observablehq/plot";
import { type Box, LINE_HEIGHT, placeLabels } from "./place-labels.ts";
import { textWidth } from "./text-width.ts";

/** The names of a plot's dots, and a line to each name that had to move away from its dot. The scales need a `range`. */
export function labelMarks(
  points: { x: number; y: number; name: string }[],
  scales: { x: ScaleOptions; y: ScaleOptions },
  frame: Box,
): { labels: Markish[]; leaders: Markish[] } {
  const x = scale({ x: scales.x });
  const y = scale({ y: scales.y });
  const dots = points.map((point) => ({ x: x.apply(point.x), y: y.apply(point.y), width: textWidth(point.name) }));
  const offsets = placeLabels(dots, frame);
  const placed = points.map((point, index) => {
    const { dx = 0, dy = 0 } = offsets[index] ?? {};
    const toPlot = (right: number) => x.invert?.(x.apply(point.x) + right);
    const nearEnd = dx > 0 ? dx : dx + textWidth(point.name);
    return { ...point, dy, start: toPlot(dx), nearEnd: toPlot(nearEnd), level: y.invert?.(y.apply(point.y) + dy) };
  });
  const moved = placed.filter(({ dy }) => Math.abs(dy) > LINE_HEIGHT);
  return {
    leaders: [link(moved, { x1: "x", y1: "y", x2: "nearEnd", y2: "level", stroke: "var(--muted)", strokeWidth: 0.75 })],
    labels: [
      text(placed, {
        x: "start",
        y: "level",
        text: "name",
        textAnchor: "start",
        fill: "currentColor",
        stroke: "var(--card)",
      }),
    ],
  };
}
