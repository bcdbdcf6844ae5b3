import { cleanText } from "./clean-text.ts";

const AUTOMATIC = /(fixup|squash|amend)!.*|\[pre-commit\.ci\].*|wip/.source;
const CHORE_VERB = /((add|update|fix|apply|address|run)\w* )?((a|the|more|some|unit|code|failing) )*/.source;
const CHORE = "tests?|changelog( entry)?|changes|docs?|typos?|lint(ing|er)?|style|format(ting)?|typing";
const REVIEW = "review( comments| feedback| suggestions)?|suggestions? from code review|comments|feedback";
const FILE_UPDATE = /update \S+\.\w+/.source;
/** Messages that tell how the work went, and nothing about what it does. */
const HOUSEKEEPING = new RegExp(`^(${AUTOMATIC}|${CHORE_VERB}(${CHORE}|${REVIEW})|${FILE_UPDATE})\\.?$`, "i");

const LONGEST = 12_000;

/** The best text there is for a change, and where it came from. Undefined if it says nothing. */
export function describeChange(messages: string[], changelog: string): { text: string; sources: string[] } | undefined {
  const bare = (paragraph: string) => paragraph.replace(/^[*-] /, "").trim();
  const seen = new Set<string>();
  const paragraphs = messages
    .flatMap((message) => cleanText(message.slice(0, LONGEST)).split("\n\n"))
    .filter((paragraph) => {
      const key = bare(paragraph).toLowerCase();
      const isRepeated = seen.has(key);
      seen.add(key);
      return !isRepeated && /\p{L}/u.test(key) && !HOUSEKEEPING.test(key);
    });
  const entry = cleanText(changelog.slice(0, LONGEST));
  const parts = {
    commits: paragraphs.join("\n\n").slice(0, LONGEST),
    changelog: entry && `Changelog entry:\n\n${entry}`,
  };
  const present = Object.entries(parts).filter(([, text]) => text !== "");
  if (present.length === 0) return undefined;
  return { text: present.map(([, text]) => text).join("\n\n"), sources: present.map(([source]) => source) };
}
