import { afterEdit } from "../../domain/edited-brief.ts";
import type { Task } from "../../domain/task.ts";
import type { Source } from "../kind.ts";
import type { QaKey } from "./key.ts";

/** The question that agents are asked. The key has the one that the task was built with, before any edit. */
export function askedQuestion(task: Task): string {
  return afterEdit(task, (task.key as QaKey).question);
}

/**
 * What a person judges: the question, its instructions and its reference. The commit, the lines on which the answer's
 * functions stand, and the repository's name are left out.
 */
export function contentOf({ brief, key: { question, answer, facts, repository } }: Task<QaKey>): unknown {
  const template = brief.prompt.replace(question.trim(), "");
  return { question, answer, facts, template: withoutName(template, repository) };
}

/** A folder may have the name of any word in the template, such as `code`, so the usual place of the name comes first. */
function withoutName(template: string, name: string): string {
  const phrase = `repository ${name}`;
  return template.includes(phrase) ? template.replace(phrase, "repository ") : template.replaceAll(name, "");
}

/** An id has `__` for the slash in a repository's name, and a dash for a space, so it can stand for several names. */
export function asBuiltElsewhere(task: Task<QaKey>, id: string, { commit, date }: Source["head"]): Task<QaKey>[] {
  const prefix = id.replace(/-qa-[0-9a-f]+$/, "");
  const ownName = task.key.repository;
  const names = new Set([ownName, prefix.replaceAll("__", "/"), prefix, prefix.replaceAll("-", " ")]);
  return [...names].map((name) => {
    const prompt = task.brief.prompt.replace(`repository ${ownName}`, () => `repository ${name}`);
    const key = { ...task.key, repository: name };
    return { ...task, id, change: commit, base: commit, date, brief: { ...task.brief, prompt }, key };
  });
}
