/** The axis of a plot's costs, in dollars or in seconds. No two of its ticks read the same. */
export interface CostAxis {
  type: "log" | "linear";
  domain: [number, number];
  ticks: number[];
  tickFormat(cost: number): string;
}

/** `room` is the most ticks that fit. */
export function costAxis(costs: number[], isMoney: boolean, room: number): CostAxis {
  const least = Math.min(...costs);
  const most = Math.max(...costs);
  if (least > 0 && most / least > 30) {
    const domain: [number, number] = [least / 1.5, most * 1.5];
    return { type: "log", domain, ticks: logTicks(domain, room), tickFormat: isMoney ? exactDollars : inSeconds };
  }
  const end = most * 1.1 || 1;
  if (isMoney || end < 180) {
    const tickFormat = isMoney ? exactDollars : inSeconds;
    return { type: "linear", domain: [0, end], ticks: evenTicks(end, room), tickFormat };
  }
  const ticks = evenTicks(end / 60, room).map((minutes) => 60 * minutes);
  return { type: "linear", domain: [0, end], ticks, tickFormat: (seconds) => `${exact(seconds / 60)} min` };
}

const exact = (number: number) => number.toLocaleString("en-US", { maximumSignificantDigits: 6 });
const inSeconds = (seconds: number) => `${exact(seconds)} s`;
const exactDollars = (amount: number) => `$${exact(amount).replace(/\.\d$/, "$&0")}`;

function evenTicks(end: number, room: number): number[] {
  const power = 10 ** Math.floor(Math.log10(end / room));
  const step = [1, 2, 5].map((factor) => factor * power).find((size) => end / size < room) ?? 10 * power;
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => index * step);
}

function logTicks([start, end]: [number, number], room: number): number[] {
  const first = Math.floor(Math.log10(start));
  const powers = Array.from({ length: Math.ceil(Math.log10(end)) - first + 1 }, (_, index) => 10 ** (first + index));
  const isInside = (tick: number) => tick >= start && tick <= end;
  const fine = powers.flatMap((power) => [power, 3 * power]).filter(isInside);
  if (fine.length <= room) return fine;
  const coarse = powers.filter(isInside);
  return coarse.filter((_, index) => index % Math.ceil(coarse.length / room) === 0);
}
