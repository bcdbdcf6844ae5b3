import { type Command, Help, type HelpConfiguration, type Option } from "commander";

const START = "Start here:";

/** The commands under each heading of the first help, each with its one line there. */
const COMMAND_GROUPS: Record<string, Record<string, string>> = {
  [START]: {
    try: "build a few tasks from a repository, and check them",
    init: "write repotrial.yaml, and plan a first comparison",
  },
  "Compare agents:": {
    build: "make tasks from a repository's history and code",
    run: "run agents on the tasks, and grade their work",
    report: "say which agent is ahead, at what cost and how surely",
    view: "open the report as a live page",
  },
  "Look closer:": {
    survey: "say what a repository would yield, without running anything",
    tasks: "list the tasks, or show one in full",
    audit: "find weak, unfair and flaky tasks",
    label: "accept or reject a task",
    runs: "list, name, hide or remove runs",
    search: "search a repository's code as the baselines do",
  },
  "Public sets and other harnesses:": {
    import: "take in a public set or an archive",
    grade: "grade work from elsewhere, or stored work again",
    export: "write tasks, runs or transcripts to files",
  },
  "This machine:": {
    doctor: "say which agents, keys and sandboxes are here",
    clean: "show or free the cache",
    worker: "do jobs from a queue",
  },
};

const MAIN = "Main options:";

/** The flags that most people need, of each command that has too many for one list. */
const MAIN_FLAGS: Record<string, string> = {
  try: "--example --agent --budget --limit --dry-run --verbose",
  build: "--kind --limit --since --path --name --dry-run",
  run: "--agent --budget --dry-run --attempts --until-decided --judge --verbose",
  grade: "--predictions --judge --budget --dry-run --verbose",
  report: "--verbose --output --agent --baseline",
  view: "--port --agent --baseline",
  audit: "--quick --model --budget --dry-run",
  tasks: "--logs --agent",
  export: "--format --output --agent",
};

/** The headings of those commands' other flags, in the order of the help. */
const FLAG_GROUPS: Record<string, string> = {
  "Choosing tasks:": "--ids --ignore-ids --only --tag --without-tag --path --since --until --sample --seed",
  "Reading the repository:": "--rev --strict --candidates --source --from-run --forge --forge-url",
  "Agents and models:":
    "--agent --model --timeout --max-steps --max-cost --budget --drafts --drafter --embedder --retrieval --no-repair",
  "The sandbox:": "--mount --env --allow-host --unsandboxed",
  "Judging:": "--judge --measure",
  "The verdict:": "--baseline --margin --metric --cutoff --fail-under --pool",
  "Output:": "--format --rows --name --output-file --no-keys --no-transcripts --without-runs --without-history",
  "Doing the work:": "--jobs --queue --fresh --retry",
};

/** Kinds and formats put the flags that they declare under these. */
export const KIND_FLAGS = "For one kind of task:";
export const FORMAT_FLAGS = "Public sets and their papers:";

const LAST_GROUPS: Record<string, string> = {
  [KIND_FLAGS]: "",
  [FORMAT_FLAGS]: "--dataset-name --split --repo --protocol --prompt",
};
const OTHER = "Options:";
const GROUPS = Object.entries({ ...FLAG_GROUPS, ...LAST_GROUPS });
const HEADINGS = [...Object.keys(COMMAND_GROUPS), MAIN, ...GROUPS.map(([heading]) => heading), OTHER];

/** Puts each command and each flag under its heading. Call it once all are added. */
export function groupHelp(program: Command): void {
  for (const command of program.commands) {
    const name = command.name();
    const [heading, summaries] = Object.entries(COMMAND_GROUPS).find(([, group]) => name in group) ?? [];
    if (heading) command.helpGroup(heading).summary(summaries?.[name] ?? "");
    const main = MAIN_FLAGS[name];
    for (const option of command.options) option.helpGroup(main ? headingOf(option, main) : OTHER);
  }
  program.commandsGroup(START).helpCommand(true);
}

function headingOf({ long = "", helpGroupHeading }: Option, main: string): string {
  const isAmong = (flags: string) => flags.split(" ").includes(long);
  if (isAmong(main)) return MAIN;
  return helpGroupHeading ?? GROUPS.find(([, flags]) => isAmong(flags))?.[0] ?? OTHER;
}

export const HELP_LAYOUT: HelpConfiguration = {
  showGlobalOptions: true,
  subcommandTerm: (command) => (command.summary() ? command.name() : new Help().subcommandTerm(command)),
  groupItems<Item extends Command | Option>(_all: Item[], visible: Item[], headingOfItem: (item: Item) => string) {
    const headings = [...new Set([...HEADINGS, ...visible.map(headingOfItem)])];
    return new Map(headings.map((heading) => [heading, visible.filter((item) => headingOfItem(item) === heading)]));
  },
};
