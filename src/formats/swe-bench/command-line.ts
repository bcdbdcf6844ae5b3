import type { FormatCommandLine } from "../../domain/command-line.ts";

const OFF = ["false", "f", "no", "n", "0"];
const IMAGES = "Tasks run in the image that their row names. With `official.images: false`, environments are built.";

/** A command line that was written for the official harness works as it is. */
export const commandLine: FormatCommandLine = {
  flags: [
    {
      usage: "--logs <dir>",
      commands: ["grade"],
      help: "the official SWE-bench harness's logs, graded without running anything",
    },
    {
      usage: "--run-id <id>",
      commands: ["grade"],
      help: "also write that harness's files, under logs/run_evaluation/ID",
    },
    {
      usage: "--report-dir <dir>",
      commands: ["grade"],
      help: "where that harness's summary goes (default: the current folder)",
    },
    {
      usage: "-t, --timeout <seconds>",
      commands: ["grade"],
      help: "the time for an imported task's tests (default: 1800)",
      value: "whole-number",
      setting: ["official", "timeoutSeconds"],
    },
    { usage: "--dataset <name>", commands: ["import"], help: "of a SWE-bench task repository that holds several" },
    { usage: "--v5", commands: ["export"], help: "for swe-bench: add the columns that version 5 of its harness needs" },
    { usage: "--run-id <id>", commands: ["export"], help: "for swe-bench-logs (default: run)" },
    { usage: "-i, --instance-ids <ids...>", sameAs: "--ids", value: "list" },
    {
      usage: "--max-workers <n>",
      commands: ["run", "grade"],
      sameAs: "--jobs",
      value: "whole-number",
    },
    { usage: "--predictions-path <file>", sameAs: "--predictions" },
  ],
  spellings: {
    "--predictions_path": "--predictions-path",
    "--instance_ids": "--instance-ids",
    "--max_workers": "--max-workers",
    "--run_id": "--run-id",
    "--report_dir": "--report-dir",
    "--dataset_name": "--dataset-name",
    "-id": "--run-id",
    "-j": "--jobs",
    "--workers": "--jobs",
  },
  ignored: {
    command: "grade",
    flags: {
      "--cache_level": {},
      "--clean": {},
      "--force_rebuild": {},
      "--open_file_limit": {},
      "--env_image_tag": {},
      "--namespace": { accepts: ["swebench"], advice: IMAGES },
      "--instance_image_tag": { accepts: ["latest"], advice: IMAGES },
      "--modal": { accepts: OFF, advice: "Tasks run on this machine." },
      "--rewrite_reports": { accepts: OFF, advice: "Grade the logs again with --logs DIR." },
    },
    note: "Images that are pulled stay until you remove them.",
  },
  fileNames: { predictions: "SWE-bench's predictions" },
};
