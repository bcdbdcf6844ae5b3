import type { KindCommandLine } from "../../domain/command-line.ts";
import { DEFAULT_LIMIT } from "./candidates.ts";

export const commandLine: KindCommandLine = {
  flags: [
    {
      usage: "--questions <file>",
      commands: ["build"],
      help: "for qa: your own questions, as CSV or JSON Lines",
      setting: ["qa", "questions"],
    },
    {
      usage: "--templates <file>",
      commands: ["build"],
      help: "for qa: your own templates, as CSV or JSON Lines",
      setting: ["qa", "templates"],
    },
    {
      usage: "--tickets <file>",
      commands: ["build"],
      help: "for qa: issues to learn what people ask from, in place of the forge's",
      setting: ["qa", "tickets"],
    },
    {
      usage: "--mix <mix>",
      commands: ["build"],
      help: "for qa: which questions a model writes (default: balanced)",
      choices: ["balanced", "issues"],
      setting: ["qa", "mix"],
    },
    {
      usage: "--seed <n>",
      commands: ["build"],
      help: "for qa: another number draws other questions (default: 1)",
      value: "seed",
      setting: ["qa", "seed"],
    },
    {
      usage: "--votes <n>",
      commands: ["try", "run", "grade"],
      help: "for answers: how often the judge is asked about each (default: 1)",
      value: "whole-number",
      setting: ["qa", "votes"],
    },
  ],
  defaultLimit: DEFAULT_LIMIT,
  modelUse: "writes questions",
  firstAgent: "function-rag:MODEL --judge MODEL",
  summaryTags: ["source:", "exact:", "what", "why", "where", "how"],
  ignoresHistory: true,
};
