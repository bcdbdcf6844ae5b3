export const FONT_SIZE = 12.5;

let canvas: CanvasRenderingContext2D | undefined;

/** How many pixels a label of a plot takes. */
export function textWidth(text: string): number {
  canvas ??= document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
  canvas.font = `${FONT_SIZE}px ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(canvas.measureText(text).width);
}
