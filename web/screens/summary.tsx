import type { BenchmarkReport } from "../../src/report/document.ts";
import type { Section } from "../../src/report/outline/outline.ts";
import type { Page } from "../../src/report/page.ts";
import { Parts } from "../parts/parts.tsx";
import { CostPlot, IntervalPlot } from "../plots/plots.tsx";
import { hrefOf } from "../route.ts";
import type { View } from "./view.ts";

const HEADINGS = {
  ahead: "One agent is ahead",
  "no-worse": "No worse, within the margin",
  equivalent: "Equivalent, within the margin",
  "cannot-tell": "No clear winner",
  alone: "One agent",
  "no-score": "No score",
};

function Verdict({ benchmark: { verdict }, section }: { benchmark: BenchmarkReport; section: Section | undefined }) {
  const [sentence, ...warnings] = section?.parts ?? [];
  return (
    <div class={`verdict ${verdict.outcome}`}>
      <p class="eyebrow">{HEADINGS[verdict.outcome]}</p>
      <p class="sentence">{sentence as string}</p>
      {warnings.map((warning) => (
        <p key={warning} class="warning">
          ⚠ {warning as string}
        </p>
      ))}
    </div>
  );
}

const sectionsOf = (page: Page, name: string | null) => page.outline.filter(({ benchmark }) => benchmark === name);

export function Summary({ page, benchmark }: View) {
  const [first, ...rest] = sectionsOf(page, benchmark.name);
  const shared = page.report.benchmarks.length === 1 ? sectionsOf(page, null) : [];
  return (
    <>
      <h1>{benchmark.name}</h1>
      <p class="about">
        {benchmark.kind} benchmark {first?.title.slice(benchmark.name.length)}
      </p>
      <Verdict benchmark={benchmark} section={first} />
      <div class="plots">
        <IntervalPlot benchmark={benchmark} />
        <CostPlot benchmark={benchmark} />
      </div>
      {[...shared, ...rest].map(({ name, title, parts }) => (
        <details key={`${benchmark.name} ${name}`} class="section" open={name !== "breakdowns" && name !== "tables"}>
          <summary>
            <h2>{title}</h2>
          </summary>
          <Parts parts={parts} />
        </details>
      ))}
    </>
  );
}

export function Overview({ page }: { page: Page }) {
  return (
    <>
      <h1>Which agent for which job</h1>
      <p class="about">
        {page.report.pool
          ? `The first verdict takes the tasks of ${page.report.pool.benchmarks.join(" and ")} as one set.`
          : "Each benchmark stands by itself."}
      </p>
      {sectionsOf(page, null).map(({ name, parts }) => (
        <Parts key={name} parts={parts} />
      ))}
      {page.report.benchmarks.map((benchmark) => {
        const [section] = sectionsOf(page, benchmark.name);
        return (
          <section key={benchmark.name} class="section">
            <h2>
              <a href={hrefOf({ benchmark: benchmark.name })}>{benchmark.name}</a>
            </h2>
            <p class="about">{section?.title}</p>
            <div class="plots">
              <Verdict benchmark={benchmark} section={section} />
              <IntervalPlot benchmark={benchmark} />
            </div>
          </section>
        );
      })}
    </>
  );
}
