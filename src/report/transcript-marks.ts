import { type Mark, marked } from "../domain/mark.ts";
import type { TranscriptEvent } from "../domain/transcript.ts";

const GIT = String.raw`\bgit(?:\s+(?:-[cC]\s+\S+|--?[\w-]+(?:=\S+)?))*\s+`;
const REST = String.raw`[^\n;&|"]{0,80}`;
const FETCHES_OR_LISTS_REFS = String.raw`(?:reflog|fsck|fetch|clone|pull|ls-remote|for-each-ref|show-ref|unpack-objects|verify-pack)\b`;
const ALL_REFS_FLAG = "(?:--all|-a|-r|--remotes|--branches|--reflog|--batch-all-objects)";
const READS_ALL_REFS = String.raw`(?:log|rev-list|branch|cat-file)\b${REST}?\s${ALL_REFS_FLAG}\b`;
const READS_REMOTE = String.raw`(?:show|checkout|cherry-pick|diff|log)\b${REST}?\s(?:origin/|upstream/)`;
const GIT_FILES = String.raw`\.git/(?:objects|packed-refs|logs|ORIG_HEAD|FETCH_HEAD)\S*`;
/** Commands that look for commits which are not ancestors of the checkout. */
const OTHER_COMMITS = new RegExp(
  `${GIT}(?:${FETCHES_OR_LISTS_REFS}|${READS_ALL_REFS}|${READS_REMOTE})${REST}|${GIT_FILES}`,
  "g",
);
/** Commands that read the checkout's own history. */
const OWN_HISTORY = new RegExp(
  String.raw`${GIT}(?:(?:log|blame|whatchanged)\b|show\s+(?:--?\S+\s+)*[0-9a-f]{7,}\b)${REST}`,
  "g",
);

const NETWORK_ERRORS = [
  "Could not resolve (host|proxy)",
  "Network is unreachable",
  "Temporary failure in name resolution",
  "Name or service not known",
  "unable to resolve host",
  "EAI_AGAIN",
  "ENETUNREACH",
  "getaddrinfo ENOTFOUND",
  "UnknownHostException",
  "dial tcp: lookup",
];
const NETWORK_ERROR_LINE = new RegExp(`.{0,100}(${NETWORK_ERRORS.join("|")}).{0,100}`, "i");
const LONGEST_OUTPUT = 200_000;

/** The start of a note that holds a command which the agent ran, where no tool call tells of it. */
export const COMMAND_NOTE_PREFIX = "It ran: ";

/** Commands that look up history. Where the task is a change to review, reading that change's commits is part of the work. */
export function historyLookups(command: string, hasProposal: boolean): string[] {
  const otherCommits = command.match(OTHER_COMMITS) ?? [];
  const ownHistory = hasProposal ? [] : (command.match(OWN_HISTORY) ?? []);
  return [...otherCommits, ...ownHistory].map((text) => text.trim());
}

/** Look-ups of history, and calls to the network that were refused. */
export function transcriptMarks(events: TranscriptEvent[], hasProposal: boolean): Mark[] {
  const commands: string[] = [];
  const refused: string[] = [];
  for (const event of events) {
    if (event.type === "tool-call") commands.push(...commandsIn(event.input));
    else if (event.type === "note" && event.text.startsWith(COMMAND_NOTE_PREFIX)) commands.push(event.text);
    else if (event.type === "note" && /^The gateway refuse[sd] /.test(event.text)) refused.push(event.text);
    else if (event.type === "tool-result" || event.type === "stdout" || event.type === "stderr") {
      // Code that only names such an error has it in quotes.
      const line = NETWORK_ERROR_LINE.exec(event.text.slice(-LONGEST_OUTPUT));
      if (line && !new RegExp(`["'\`]${line[1]}`).test(line[0])) refused.push(line[0].trim());
    }
  }
  const lookups = commands.flatMap((command) => historyLookups(command, hasProposal));
  return [...marked("history-lookup", lookups), ...marked("network-refused", refused)];
}

/** Text that a tool writes into a file is no command. */
export function commandsIn(input: unknown, fields = /^(command|cmd|script|code|args|argv|(file_?)?path)$/i): string[] {
  if (typeof input === "string") return [input];
  if (input === null || typeof input !== "object") return [];
  return Object.entries(input).flatMap(([name, value]) => (fields.test(name) ? [value].flat().join(" ") : []));
}
