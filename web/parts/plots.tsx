import { dot, gridX, gridY, line, type PlotOptions, plot, ruleX, ruleY, text } from "@observablehq/plot";
import { useEffect, useRef } from "preact/hooks";
import { count, dollars } from "../../src/common/words.ts";
import { intervalText, isUnknown, rangeText, secondsText } from "../../src/report/cells.ts";
import type { BenchmarkReport } from "../../src/report/document.ts";
import { paretoFront } from "../../src/report/pareto.ts";
import { shortener } from "../../src/report/short-names.ts";
import { wilson } from "../../src/report/statistics/wilson.ts";
import { isControl, rankedRuns, rankingOf } from "../screens/view.ts";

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
  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    let drawnAt = 0;
    const observer = new ResizeObserver(() => {
      if (element.clientWidth === drawnAt) return;
      drawnAt = element.clientWidth;
      element.replaceChildren(
        plot({ width: drawnAt, style: "font: inherit; font-size: 12.5px", ariaLabel: altText, ...optionsFor(drawnAt) }),
      );
    });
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
    return {
      height: 44 + 38 * points.length,
      marginLeft: 18 + 7 * Math.max(...[...names.values()].map(({ length }) => length)),
      marginRight: 24,
      marginTop: 12,
      x: { ...SHARE, insetLeft: 10 },
      y: {
        domain: [...names.keys()],
        tickFormat: (id: string) => names.get(id),
        tickSize: 0,
        tickPadding: 12,
        label: null,
      },
      color: { type: "identity" },
      marks: [
        gridX({ ticks: 5 }),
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
        text(points, { y: "id", x: ({ low, high }) => (low + high) / 2, text: rangeText, dy: -13 }),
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
  const shorten = shortener(labelsOf(points), 26);
  const costs = points.map(({ cost }) => cost);
  const least = Math.min(...costs);
  const most = Math.max(...costs);
  const isLog = least > 0 && most / least > 30;
  const isRight = ({ cost }: { cost: number }) => (isLog ? cost > Math.sqrt(least * most) : cost > 0.6 * most);
  const labels = (labelled: typeof points, side: 1 | -1) =>
    text(labelled, {
      x: "cost",
      y: "low",
      text: ({ run }) => shorten(run.label),
      dx: 9 * side,
      dy: -12,
      textAnchor: side > 0 ? "start" : "end",
      fill: "currentColor",
      stroke: "var(--card)",
    });
  const optionsFor = (): PlotOptions => ({
    height: Math.max(240, 44 + 38 * pointsOf(props).length),
    marginLeft: 44,
    marginRight: 24,
    marginTop: 24,
    x: {
      ...(isLog ? { type: "log", domain: [least / 1.5, most * 1.5] } : { domain: [0, most * 1.1 || 1] }),
      tickFormat: costText,
      ticks: 4,
      tickSize: 0,
      label: null,
    },
    y: { ...SHARE, insetBottom: 8 },
    marks: [
      gridY({ ticks: 5 }),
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
      labels(
        points.filter((point) => !isRight(point)),
        1,
      ),
      labels(points.filter(isRight), -1),
    ],
  });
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
