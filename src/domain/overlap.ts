import type { Task } from "./task.ts";

type Changes = Pick<Task, "change" | "parts">;

/** Tells whether a task joins a change that one of `others` holds, or is a part of one of them. */
export function overlapsWith(others: Changes[]): (task: Changes) => boolean {
  const joined = new Set(others.flatMap(({ parts = [] }) => parts));
  const held = new Set([...joined, ...others.map(({ change }) => change)]);
  return ({ change, parts }) => (parts ? parts.some((part) => held.has(part)) : joined.has(change));
}

/** The tasks that take a place under a limit. Of a joined task and its parts, that is whichever comes first. */
export function takingPlaces<Item extends Changes>(tasks: Item[]): Item[] {
  if (!tasks.some(({ parts }) => parts)) return tasks;
  const taking: Item[] = [];
  for (const task of tasks) if (!overlapsWith(taking)(task)) taking.push(task);
  return taking;
}
