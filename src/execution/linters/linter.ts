import type { Finding } from "../../domain/assessment.ts";

/** How to run a linter, a formatter or a type checker, and read what it says. */
export interface Linter {
  name: string;
  /** A formatter is run so that it rewrites files, and what it rewrites are its findings. */
  role: "linter" | "formatter" | "type checker";
  /** The ecosystem whose programs it needs. */
  ecosystem: string;
  /** The files that it reads. */
  files: RegExp;
  /** The words that start it. */
  program: string[];
  /** Other words by which a project starts it. */
  aliases?: string[][];
  /** The ids of its pre-commit hooks, and the names of its GitHub actions. */
  hooks?: string[];
  /** What it is given: the changed files, their folders, or what the project gives it. */
  takes: "files" | "folders" | "project";
  /** Arguments of ours, which follow the project's. */
  args?: string[];
  variables?: Record<string, string>;
  /** Those of the project's options that would change what it does to files, or how it reports. */
  dropped?: RegExp;
  /** The exit statuses with which it says that it could not do its work, whatever it printed. */
  breakdowns?: number[];
  /** Reads its standard output. By default each line that starts with a file and a line number is a finding. */
  read?(stdout: string): Finding[];
  /** Findings that say more about the environment than about the code. */
  ignored?: RegExp;
  /** A comment or attribute that turns it off for some code. */
  silencer?: RegExp;
  /** For a Python tool: its distribution, and the names of those that extend it. */
  distribution?: { name: string; plugins?: RegExp };
}

/** One way in which a project runs a tool. */
export interface LinterUse {
  linter: Linter;
  /** The file that says so. */
  source: string;
  folder: string;
  args: string[];
  /** Whether the project has it read this file, by its path from the root. */
  covers(path: string): boolean;
  /** It is given the changed files, even if it otherwise takes a whole project. */
  isHook: boolean;
  /** What a hook's settings ask to install, as requirement lines. */
  requirements: string[];
}

/** A check of which we know only the shell line. Its exit status decides. */
export interface CheckCommand {
  name: string;
  /** `{files}` stands for the changed files that it covers. */
  line: string;
  folder: string;
  covers(path: string): boolean;
}
