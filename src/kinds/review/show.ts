import type { Proposal } from "../../domain/proposal.ts";
import type { Hunk } from "../../repository/diffs/hunks.ts";
import { type FileDiff, parseDiff } from "../../repository/diffs/parse-diff.ts";
import { quoted } from "../../settings/prompts.ts";
import type { Finding } from "./key.ts";
import { placeText } from "./places.ts";
import { typeLabel } from "./types.ts";

export function showHeading({ title, description }: Pick<Proposal, "title" | "description">): string {
  return [quoted("title", title), description && quoted("description", description)].filter(Boolean).join("\n\n");
}

/** A change for a prompt: as one diff where that is known, and else commit by commit. */
export function showChange(proposal: Proposal, { numbered = false, byCommit = false } = {}): string {
  const { commits, diff } = proposal;
  const show = (text: string) => (numbered ? parseDiff(text).map(numberedFile).join("\n") : text);
  const messages = commits.map(({ message }) => message).filter(Boolean);
  const parts =
    diff === null || byCommit
      ? commits.map((commit) => quoted("commit", `${commit.message}\n\n${show(commit.diff)}`))
      : [messages.length > 0 && quoted("commit-messages", messages.join("\n\n")), quoted("diff", show(diff))];
  return [showHeading(proposal), ...parts].filter(Boolean).join("\n\n");
}

export function fileHeading({ path, oldPath, status }: FileDiff): string {
  const note = status === "modified" ? oldPath !== path && `renamed from ${oldPath}` : status;
  return `File ${path}${note ? ` (${note})` : ""}`;
}

function numberedFile(file: FileDiff): string {
  return [fileHeading(file), ...file.hunks.flatMap((hunk) => ["@@", ...numberedLines(hunk)])].join("\n");
}

/** Each line that is there after the change has its number. Models are poor at counting from a hunk's header. */
export function numberedLines({ newStart, lines }: Hunk): string[] {
  let next = newStart;
  return lines.map((line) => `${(line.startsWith("-") ? "" : String(next++)).padStart(5)} ${line}`);
}

export function findingText({ type, summary, places, snippet, mended }: Finding, withFix: boolean): string {
  const where = places.length > 0 && `At ${places.map(placeText).join(", ")}`;
  const fix = withFix && mended?.snippet && `How it was mended:\n${mended.snippet}`;
  return [type && typeLabel(type), summary, where, snippet && `The code:\n${snippet}`, fix].filter(Boolean).join("\n");
}

/** A fix's description may say little, and then its diff tells what was wrong. */
export function showKey(findings: Finding[], withFix = true): string {
  if (findings.length === 0) return "The change has no known problem.";
  const problems = findings.map((finding) => quoted("problem", findingText(finding, withFix)));
  return problems.map((problem, index) => `Known problem ${index + 1}:\n${problem}`).join("\n\n");
}
