import type { CodeLocation } from "../key.ts";
import { placeText } from "../places.ts";
import { placeOf } from "./reading/remark.ts";

const PLACED = /^(.+?):(\d{1,9})(?:-(\d{1,9}))?:\s/;

/** `PATH:LINES: TEXT`, which is how a verdict holds a point, and how a person writes a finding. */
export function placedText(place: CodeLocation | undefined, text: string): string {
  return place ? `${placeText(place)}: ${text}` : text;
}

export function readPlaced(placed: string): { place: CodeLocation | undefined; text: string } {
  const match = PLACED.exec(placed);
  if (!match) return { place: undefined, text: placed };
  const [start, path = "", first, last = first] = match;
  return { place: placeOf(path, [Number(first), Number(last)]), text: placed.slice(start.length) };
}
