import { dot, gridX, gridY, line, type PlotOptions, plot, ruleX, ruleY, text } from "@observablehq/plot";
import { useEffect, useRef } from "preact/hooks";
import { dollars, percent, shortened, shortName } from "../../src/core/words.ts";
import { intervalText, isUnknown, secondsText } from "../../src/report/cells.ts";
import type { RunReport } from "../../src/report/document.ts";
import { paretoFront } from "../../src/report/pareto.ts";
import { isControl } from "../screens/view.ts";

interface Props {
  runs: RunReport[];
  metric: string;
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
  told,
  optionsFor,
}: {
  title: string;
  note: string;
  told: string;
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
        plot({ width: drawnAt, style: "font: inherit; font-size: 12.5px", ariaLabel: told, ...optionsFor(drawnAt) }),
      );
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [told]);
  return (
    <figure class="plot">
      <figcaption>{title}</figcaption>
      <div ref={holder} role="img" aria-label={told} />
      <p class="note">{note}</p>
    </figure>
  );
}

function pointsOf({ runs, metric }: Props) {
  return runs.flatMap((run) => {
    const estimate = run.metrics[metric];
    if (!estimate || estimate.value === null || isUnknown(estimate)) return [];
    const colour = isControl(run) ? "var(--muted)" : "var(--accent)";
    return {
      run,
      id: run.id,
      score: estimate.value,
      low: estimate.low,
      high: estimate.high,
      colour,
      interval: intervalText(estimate),
    };
  });
}

export function IntervalPlot(props: Props) {
  const points = pointsOf(props);
  if (points.length === 0) return null;
  const optionsFor = (width: number): PlotOptions => {
    const letters = Math.floor((width * 0.36) / 7);
    const names = new Map(points.map(({ id, run }) => [id, shortened(shortName(run.agent), letters)]));
    return {
      height: 44 + 38 * points.length,
      ...{
        marginLeft: 18 + 7 * Math.max(...[...names.values()].map(({ length }) => length)),
        marginRight: 24,
        marginTop: 12,
      },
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
          x1: "low",
          x2: "high",
          stroke: "colour",
          strokeWidth: 3,
          strokeOpacity: 0.45,
          strokeLinecap: "round",
        }),
        dot(points, {
          y: "id",
          x: "score",
          r: 5,
          stroke: "colour",
          strokeWidth: 2,
          fill: ({ run, colour }) => (isControl(run) ? "var(--card)" : colour),
        }),
        text(points, { y: "id", x: "score", text: ({ score }) => percent(score), dy: -13 }),
      ],
    };
  };
  const told = points.map(({ run, score, interval }) => `${run.agent}: ${percent(score)}, ${interval}`).join("; ");
  const note =
    "Hollow dots are the controls. Overlapping intervals do not show that two agents are equal: the paired test decides.";
  return <Figure title={`${props.metric}, with 95% intervals`} note={note} told={told} optionsFor={optionsFor} />;
}

/** Where fewer than two costs are known, time stands in. */
export function CostPlot(props: Props) {
  const agents = pointsOf(props).filter(({ run }) => !isControl(run));
  const isMoney = agents.filter(({ run }) => run.costPerAttempt !== null).length > 1;
  const points = agents.flatMap((point) => {
    const cost = isMoney ? point.run.costPerAttempt : point.run.secondsPerAttempt;
    return cost === null ? [] : { ...point, cost };
  });
  if (points.length < 2) return null;
  const [front, costText] = [paretoFront(points), isMoney ? dollars : secondsText];
  const costs = points.map(({ cost }) => cost);
  const [least, most] = [Math.min(...costs), Math.max(...costs)];
  const isLog = least > 0 && most / least > 30;
  const isRight = ({ cost }: { cost: number }) => (isLog ? cost > Math.sqrt(least * most) : cost > 0.6 * most);
  const labels = (own: typeof points, side: 1 | -1) =>
    text(own, {
      x: "cost",
      y: "score",
      text: ({ run }) => shortened(shortName(run.agent), 26),
      dx: 9 * side,
      dy: -12,
      textAnchor: side > 0 ? "start" : "end",
      fill: "currentColor",
      stroke: "var(--card)",
    });
  const optionsFor = (): PlotOptions => ({
    ...{ height: Math.max(240, 44 + 38 * props.runs.length), marginLeft: 44, marginRight: 24, marginTop: 24 },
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
      line(front, { x: "cost", y: "score", curve: "step-after", stroke: "var(--accent)", strokeDasharray: "4 4" }),
      ruleX(points, { x: "cost", y1: "low", y2: "high", stroke: "var(--accent)", strokeOpacity: 0.3, strokeWidth: 2 }),
      dot(points, {
        x: "cost",
        y: "score",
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
  const told = points.map(
    (point) =>
      `${point.run.agent}: ${percent(point.score)} at ${costText(point.cost)}${front.includes(point) ? ", on the Pareto front" : ""}`,
  );
  const absent = agents.length - points.length;
  const note = `Filled dots are the Pareto front: no other agent is both better and ${isMoney ? "cheaper" : "faster"}.${absent > 0 ? ` ${absent} without a known figure are left out.` : ""}`;
  return (
    <Figure
      title={`${props.metric} against the ${isMoney ? "cost" : "time"} of an attempt`}
      note={note}
      told={told.join("; ")}
      optionsFor={optionsFor}
    />
  );
}
