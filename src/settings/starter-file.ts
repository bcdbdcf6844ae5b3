import { stringify } from "yaml";

export interface Starter {
  /** As `--agent` takes them: `SCAFFOLD` or `SCAFFOLD:MODEL`. */
  agents: string[];
  needsTestCommand: boolean;
  services: Record<string, object>;
}

const commentedOut = (settings: object) => stringify(settings, { lineWidth: 0 }).trimEnd().replace(/^/gm, "# ");

/** A first settings file. What is not commented out changes no score: it gives each agent a place for its settings. */
export function starterFile({ agents, needsTestCommand, services }: Starter): string {
  const sections = [
    "# Settings for repotrial. All are optional, and its docs/settings.md lists the rest.",
    agentsSection(agents),
    `# The most that one attempt may take.\n${commentedOut({ limits: { seconds: 1800, dollars: 5 } })}`,
  ];
  if (needsTestCommand) {
    const tests = { command: "./run-tests --junit-xml {report} {files}" };
    sections.push(`# No test runner was found. Give a command that writes JUnit XML.\n${commentedOut({ tests })}`);
  }
  if (Object.keys(services).length > 0) {
    const heading = "# The project starts these servers. If its tests need them, install them here and uncomment this.";
    sections.push(`${heading}\n${commentedOut({ environment: { services } })}`);
  }
  return `${sections.join("\n\n")}\n`;
}

function agentsSection(agents: string[]): string {
  const entries: Record<string, object> = {};
  for (const agent of agents) {
    const [scaffold = "", ...model] = agent.split(":");
    entries[scaffold] ??= { scaffold, ...(model.length > 0 && { model: model.join(":") }) };
  }
  const [first] = Object.values(entries);
  const variant = { "new-instructions": { ...first, files: { "AGENTS.md": "drafts/AGENTS.md" } } };
  const own = { mine: { command: "~/bin/my-agent" } };
  const body = [
    ...(first
      ? [stringify(entries).trimEnd(), "# The same agent, with another file in its workspace.", commentedOut(variant)]
      : []),
    "# Any command that reads the task on standard input, and edits the files.",
    commentedOut(own),
  ];
  return `# The names that --agent takes. NAME:MODEL runs one with another model.\nagents:\n${body.join("\n").replace(/^/gm, "  ")}`;
}
