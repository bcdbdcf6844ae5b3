import { firstLine } from "../../common/lines.ts";
import type { Change } from "../../domain/change.ts";
import { pullRequestNumber } from "../history/merges.ts";
import type { PullRequest } from "./records.ts";

/** Finds each change's pull request, and makes one change of the commits that a rebase or a fast-forward landed together. */
export function linkPulls(
  changes: Change[],
  pulls: PullRequest[],
): { changes: Change[]; landed: Map<string, PullRequest> } {
  const merged = pulls.filter(({ mergedAt }) => mergedAt);
  const byCommit = new Map(
    merged.flatMap((pull) => [pull.head, pull.merge ?? []].flat().map((id) => [id, pull] as const)),
  );
  const byNumber = new Map(merged.map((pull) => [pull.number, pull]));
  const grouped: Change[] = [];
  const landed = new Map<string, PullRequest>();
  for (const change of changes) {
    const own = byCommit.get(change.commit);
    // The number in a message may be an issue's, or that of another project.
    const numbered = byNumber.get(pullRequestNumber(change.messages[0] ?? "") ?? -1);
    const titles = numbered ? [numbered.title, ...numbered.commits.map(({ message }) => firstLine(message))] : [];
    const isSame = titles.some((title) => title && change.messages.some((message) => message.includes(title)));
    const pull = own ?? byCommit.get(change.commits.at(-1) ?? "") ?? (isSame ? numbered : undefined);
    const parts = [change];
    const subjects = own && change.shape !== "merge" ? own.commits.map(({ message }) => firstLine(message)) : [];
    // A rebase leaves out a commit that became empty, so the subjects need only come in order.
    const consumeSubject = ({ messages }: Change) => {
      const index = subjects.lastIndexOf(firstLine(messages[0] ?? ""));
      subjects.length = Math.max(0, index);
      return index >= 0;
    };
    const mayBePart = (earlier: Change | undefined): earlier is Change =>
      Boolean(
        earlier?.base && earlier.commit === parts[0]?.base && earlier.shape !== "merge" && !landed.has(earlier.commit),
      );
    if (consumeSubject(change)) {
      for (let earlier = grouped.at(-1); mayBePart(earlier) && consumeSubject(earlier); earlier = grouped.at(-1)) {
        parts.unshift(earlier);
        grouped.pop();
      }
    }
    grouped.push(parts.length > 1 ? joined(parts, change) : change);
    if (pull) landed.set(change.commit, pull);
  }
  return { changes: grouped, landed };
}

function joined(parts: Change[], { commit, date }: Change): Change {
  const mixed = mixedIn(parts);
  const tag = parts[0]?.tag;
  return {
    commit,
    date,
    base: parts[0]?.base ?? null,
    began: parts.map(({ began }) => began).sort()[0] as string,
    shape: "rebase",
    messages: parts.flatMap(({ messages }) => messages),
    commits: parts.flatMap(({ commits }) => commits),
    paths: [...new Set(parts.flatMap(({ paths }) => paths))].sort(),
    ...(Object.keys(mixed).length > 0 && { mixed }),
    ...(tag !== undefined && { tag }),
  };
}

/** Only a file's tests changed if that is so in every part that touched it. */
function mixedIn(parts: Change[]): NonNullable<Change["mixed"]> {
  const isOnlyTests = (path: string) =>
    parts.every(({ paths, mixed }) => !paths.includes(path) || mixed?.[path] === "tests");
  const paths = parts.flatMap(({ mixed = {} }) => Object.keys(mixed));
  return Object.fromEntries(paths.map((path) => [path, isOnlyTests(path) ? "tests" : "both"]));
}
