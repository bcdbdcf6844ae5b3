import type { KindCommandLine } from "../../domain/command-line.ts";

export const commandLine: KindCommandLine = {
  flags: [
    {
      usage: "--context-tokens <n,m>",
      commands: ["try", "run"],
      help: "for file-rag: the size of its prompt, with a run for each (default: 27000)",
      value: "whole-numbers",
      setting: ["fix", "contextTokens"],
    },
  ],
  modelUse: "repairs environments and writes tests",
  firstAgent: "oracle:MODEL",
  summaryTags: ["source:"],
};
