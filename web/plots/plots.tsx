import {
  dot,
  gridX,
  gridY,
  line,
  type PlotOptions,
  plot,
  ruleX,
  ruleY,
  type ScaleOptions,
  text,
} from "@observablehq/plot";
import { useLayoutEffect, useRef } from "preact/hooks";
import { count, dollars } from "../../src/common/words.ts";
import { intervalText, isUnknown, rangeText, secondsText } from "../../src/report/cells.ts";
import type { BenchmarkReport } from "../../src/report/document.ts";
import { paretoFront } from "../../src/report/pareto.ts";
import { shortener } from "../../src/report/short-names.ts";
import { wilson } from "../../src/report/statistics/wilson.ts";
import { isControl, rankedRuns, rankingOf } from "../screens/view.ts";
import { costAxis } from "./cost-axis.ts";
import { labelMarks } from "./label-marks.ts";
import { FONT_SIZE, textWidth } from "./text-width.ts";

interface Props {
  benchmark: BenchmarkReport;
}

const SHARE = {
  domain: [0, 1],
  tickFormat: (share: number) => `${Math.round(100 * share)}%`,
  ticks: 5,
  tickSize: 0,
  label: null,
};

function Figure({
  title,
  note,
  altText,
  optionsFor,
}: {
  title: string;
  note: string;
  altText: string;
  optionsFor(width: number): PlotOptions;
}) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = holder.current as HTMLDivElement;
    let drawnAt = 0;
    const draw = () => {
      if (element.clientWidth === drawnAt || element.clientWidth === 0) return;
      drawnAt = element.clientWidth;
      element.replaceChildren(
        plot({
          width: drawnAt,
          style: `font: inherit; font-size: ${FONT_SIZE}px`,
          ariaLabel: altText,
          ...optionsFor(drawnAt),
        }),
      );
    };
    draw();
    const observer = new ResizeObserver(() => requestAnimationFrame(draw));
    observer.observe(element);
    return () => observer.disconnect();
  }, [altText]);
  return (
    <figure class="plot">
      <figcaption>{title}</figcaption>
      <div ref={holder} role="img" aria-label={altText} />
      <p class="note">{note}</p>
    </figure>
  );
}

/** The ranked agents on the tasks of their ranking, and then the controls. */
function pointsOf({ benchmark }: Props) {
  const { ranked = [], tasks = 0 } = rankingOf(benchmark) ?? {};
  return rankedRuns(benchmark).flatMap((run) => {
    const figures = ranked.find((entry) => entry.run === run.id);
    const estimate = isControl(run) ? run.metrics[benchmark.metric] : figures?.score;
    if (!estimate || estimate.value === null || isUnknown(estimate)) return [];
    const { low = estimate.value, high = estimate.value } = figures ?? {};
    const interval = { low: estimate.low ?? low, high: estimate.high ?? high };
    if (figures?.missing) {
      interval.low = Math.min(interval.low, wilson(low, tasks).low);
      interval.high = Math.max(interval.high, wilson(high, tasks).high);
    }
    return {
      run,
      figures,
      id: run.id,
      low,
      high,
      intervalLow: interval.low,
      intervalHigh: interval.high,
      colour: isControl(run) ? "var(--muted)" : "var(--accent)",
      interval: intervalText({ value: low, ...interval }),
    };
  });
}

/** Says which tasks the dots rest on, and which runs have none. */
function scopeNote({ benchmark }: Props): string {
  const { ranked = [], leftOut = [], tasks = 0 } = rankingOf(benchmark) ?? {};
  const absent = benchmark.runs.filter(({ id }) => leftOut.some(({ run }) => run === id)).map(({ label }) => label);
  const notes = [
    ranked.length > 1 && `The agents are compared on ${count(tasks, "task")}.`,
    ranked.some(({ missing }) => missing > 0) &&
      "Where scores are missing, the dot is the worst case and a thick line reaches to the best.",
    absent.length > 0 && `Not ranked, and so not shown: ${absent.join(", ")}.`,
  ];
  return notes.filter(Boolean).join(" ");
}

const labelsOf = (points: ReturnType<typeof pointsOf>) => points.map(({ run }) => run.label);

export function IntervalPlot(props: Props) {
  const points = pointsOf(props);
  if (points.length === 0) return null;
  const optionsFor = (width: number): PlotOptions => {
    const shorten = shortener(labelsOf(points), Math.max(12, Math.floor((width * 0.36) / 7)));
    const names = new Map(points.map(({ id, run }) => [id, shorten(run.label)]));
    const marginLeft = 18 + Math.max(...[...names.values()].map(textWidth));
    const span = width - marginLeft - 34;
    const ticks = span < 260 ? [0, 0.5, 1] : [0, 0.2, 0.4, 0.6, 0.8, 1];
    // A figure stands above the middle of its range, but keeps clear of the names and of the edge.
    const figureAt = (point: (typeof points)[number]) => {
      const half = textWidth(rangeText(point)) / 2;
      return Math.min(1 - (half - 24) / span, Math.max((half - 20) / span, (point.low + point.high) / 2));
    };
    return {
      height: 44 + 38 * points.length,
      marginLeft,
      marginRight: 24,
      marginTop: 12,
      x: { ...SHARE, ticks, insetLeft: 10 },
      y: {
        domain: [...names.keys()],
        tickFormat: (id: string) => names.get(id),
        tickSize: 0,
        tickPadding: 12,
        label: null,
      },
      color: { type: "identity" },
      marks: [
        gridX({ ticks }),
        ruleY(points, {
          y: "id",
          x1: "intervalLow",
          x2: "intervalHigh",
          stroke: "colour",
          strokeWidth: 3,
          strokeOpacity: 0.45,
          strokeLinecap: "round",
        }),
        ruleY(points, { y: "id", x1: "low", x2: "high", stroke: "colour", strokeWidth: 6 }),
        dot(points, {
          y: "id",
          x: "low",
          r: 5,
          stroke: "colour",
          strokeWidth: 2,
          fill: ({ run, colour }) => (isControl(run) ? "var(--card)" : colour),
        }),
        text(points, { y: "id", x: figureAt, text: rangeText, dy: -13 }),
      ],
    };
  };
  const altText = points.map((point) => `${point.run.label}: ${rangeText(point)}, ${point.interval}`).join("; ");
  const note = `Hollow dots are the controls. Overlapping intervals do not show that two agents are equal: the paired test decides. ${scopeNote(props)}`;
  const title = `${props.benchmark.metric}, with 95% intervals`;
  return <Figure title={title} note={note} altText={altText} optionsFor={optionsFor} />;
}

/** Where fewer than two costs are known, time stands in. */
export function CostPlot(props: Props) {
  const agents = pointsOf(props).filter(({ run }) => !isControl(run));
  const isMoney = agents.filter(({ figures }) => figures?.costPerAttempt !== null).length > 1;
  const points = agents.flatMap((point) => {
    const cost = (isMoney ? point.figures?.costPerAttempt : point.figures?.secondsPerAttempt) ?? null;
    return cost === null ? [] : { ...point, cost };
  });
  if (points.length < 2) return null;
  const { front, undecided } = paretoFront(points);
  const costText = isMoney ? dollars : secondsText;
  const optionsFor = (width: number): PlotOptions => {
    const height = Math.max(240, 44 + 38 * pointsOf(props).length);
    const frame = { left: 48, right: width, top: 4, bottom: height - 30 };
    const axis = costAxis(
      points.map(({ cost }) => cost),
      isMoney,
      Math.max(3, Math.floor(width / 80)),
    );
    const x: ScaleOptions = { ...axis, range: [frame.left + 8, width - 24] };
    const y: ScaleOptions = { ...SHARE, range: [frame.bottom - 8, 24] };
    const shorten = shortener(labelsOf(points), Math.min(26, Math.max(12, Math.floor(width / 17))));
    const named = points.map(({ cost, low, run }) => ({ x: cost, y: low, name: shorten(run.label) }));
    const { leaders, labels } = labelMarks(named, { x, y }, frame);
    return {
      height,
      marginLeft: 44,
      marginRight: 24,
      x: { ...x, tickSize: 0, label: null },
      y,
      marks: [
        gridY({ ticks: 5 }),
        ...leaders,
        line(front, { x: "cost", y: "low", curve: "step-after", stroke: "var(--accent)", strokeDasharray: "4 4" }),
        ruleX(points, {
          x: "cost",
          y1: "intervalLow",
          y2: "intervalHigh",
          stroke: "var(--accent)",
          strokeOpacity: 0.3,
          strokeWidth: 2,
        }),
        ruleX(points, { x: "cost", y1: "low", y2: "high", stroke: "var(--accent)", strokeWidth: 5 }),
        dot(points, {
          x: "cost",
          y: "low",
          r: 5,
          stroke: "var(--accent)",
          strokeWidth: 2,
          fill: (point) => (front.includes(point) ? "var(--accent)" : "var(--card)"),
        }),
        ...labels,
      ],
    };
  };
  const altText = points.map(
    (point) =>
      `${point.run.label}: ${rangeText(point)} at ${costText(point.cost)}${front.includes(point) ? ", on the Pareto front" : ""}`,
  );
  const absent = agents.length - points.length;
  const notes = [
    `Filled dots are the Pareto front: no other agent is both better and ${isMoney ? "cheaper" : "faster"}.`,
    undecided.length > 0 && `Missing scores leave that open for ${labelsOf(undecided).join(", ")}.`,
    absent > 0 && `${absent} without a known figure are left out.`,
    scopeNote(props),
  ];
  return (
    <Figure
      title={`${props.benchmark.metric} against the ${isMoney ? "cost" : "time"} of an attempt`}
      note={notes.filter(Boolean).join(" ")}
      altText={altText.join("; ")}
      optionsFor={optionsFor}
    />
  );
}
