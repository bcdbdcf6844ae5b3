import { firstLine } from "../../common/lines.ts";
import type { Change } from "../../domain/change.ts";

/** A merge's own subject often names only a branch. Its title is then the next line, or in the first commit. */
export function subjectOf({ messages: [own = "", first = ""] }: Pick<Change, "messages">): string {
  if (!/^Merge (pull request #|branch '|remote-tracking )/.test(own)) return firstLine(own);
  return firstLine(own.replace(/^.*/, "")) || firstLine(first) || firstLine(own);
}

/** `owner__name-SUFFIX`, as the public sets name their instances. */
export function taskId(repositoryName: string, suffix: string | number): string {
  const prefix = repositoryName
    .replaceAll("/", "__")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[-.]+|-+$/g, "");
  return `${prefix || "repository"}-${suffix}`;
}
