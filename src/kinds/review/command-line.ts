import type { KindCommandLine } from "../../domain/command-line.ts";

export const commandLine: KindCommandLine = {
  modelUse: "reads discussions",
  firstAgent: "plain-review:MODEL --judge MODEL",
  summaryTags: ["faulty", "clean", "twin", "proved", "traced", "source:"],
  listedTags: [
    { tag: "proved" },
    { tag: "traced" },
    { tag: "clean" },
    { tag: "twin" },
    // An escaped defect is already shown as proved or traced.
    { tag: "faulty", unlessTagged: "source:escaped-defect" },
  ],
  passRateMetric: "accuracy",
};
