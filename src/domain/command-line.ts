// What kinds and formats add to the command line. It is all JSON data: the build copies it into the bundle, so that
// `--help` need not load the library.

/** A flag that a kind or a format adds. Without `setting`, `sameAs` or `refusal`, it is an option of the library. */
export interface DeclaredFlag {
  /** Such as `-t, --timeout <seconds>`. */
  usage: string;
  /** The commands that take it. The default is each command that has the flag in `sameAs`. */
  commands?: string[];
  /** A flag without help is hidden, as other harnesses' spellings are. */
  help?: string;
  /** How its value is read. The default is as text. */
  value?: "whole-number" | "whole-numbers" | "seed" | "list";
  choices?: string[];
  /** The setting that it overrides. */
  setting?: [section: string, name: string];
  /** The flag that it is another name for, such as `--jobs`. */
  sameAs?: string;
  /** The flag is refused with this advice. */
  refusal?: string;
}

export interface KindCommandLine {
  flags?: DeclaredFlag[];
  /** How many tasks `build` makes without `--limit`, for its help. The default is all. */
  defaultLimit?: number;
  /** What `build --model` does for this kind, such as "writes questions". */
  modelUse?: string;
  /** The agent that `import` suggests for a first run, with the flags that it needs. */
  firstAgent?: string;
  /** The tags by which a build's summary counts tasks. One that ends in a colon is a prefix. */
  summaryTags?: string[];
  /** The tags that the list of tasks shows beside each one. */
  listedTags?: { tag: string; unlessTagged?: string }[];
  /** Its tasks do not come from changes, so lists show no date, and a wider range of history would yield no more. */
  ignoresHistory?: boolean;
  /** The metric that a dry run's detectable difference is in, where that is not the headline. */
  passRateMetric?: string;
}

/** A flag of another harness that takes a value and has no counterpart here. */
export interface IgnoredFlag {
  /** The values, in any case, that change no verdict. Others are refused. The default is any value. */
  accepts?: string[];
  /** What to do in place of a value that is refused. */
  advice?: string;
}

export interface FormatCommandLine {
  flags?: DeclaredFlag[];
  /** Our flag for each spelling that its harness uses. */
  spellings?: Record<string, string>;
  /** Our flags after which its harness takes several words. */
  severalValues?: { commands: string[]; flags: string[] };
  /** `note` is printed with the names of those that were given. */
  ignored?: { command: string; flags: Record<string, IgnoredFlag>; note: string };
  /** What its files are called in the help of `--predictions`, and of `--output-file` for `run` and `grade`. */
  fileNames?: { predictions: string; work?: string; grades?: string };
}

export interface DeclaredKind extends KindCommandLine {
  name: string;
  sources: string[];
}

export interface DeclaredFormat extends FormatCommandLine {
  /** The public sets that `import` takes by name. */
  sets: string[];
  exporters: { name: string; holds: "tasks" | "work" | "grades" | "transcripts" }[];
}

export interface CommandLineDeclarations {
  /** The first is the default. */
  kinds: DeclaredKind[];
  formats: DeclaredFormat[];
  forges: string[];
}
