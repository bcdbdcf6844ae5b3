import type { Node } from "web-tree-sitter";

/** The text of `node` up to `body`, on one line and without comments. */
export function headOf(node: Node, body: Node | null): string {
  const end = body?.startIndex ?? node.endIndex;
  const comments = node
    .descendantsOfType(["comment", "line_comment", "block_comment"])
    .filter(({ endIndex }) => endIndex <= end);
  return comments
    .reduce((text, comment) => text.replace(comment.text, ""), node.text.slice(0, end - node.startIndex))
    .replace(/\s+/g, " ")
    .replace(/\( /g, "(")
    .replace(/,? \)/g, ")")
    .replace(/\s*[:=]?\s*$/, "");
}
