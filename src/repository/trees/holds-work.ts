/** Whether a patch of a workspace's edits does more than add logs and notes. */
export function holdsWork(edits: Buffer): boolean {
  return /^diff --git (?!.*\.(log|out|txt|md|jsonl?|patch|diff)\nnew file mode)/m.test(edits.toString("latin1"));
}
