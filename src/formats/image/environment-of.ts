import type { Benchmark } from "../../core/benchmark.ts";
import type { Blobs } from "../../core/blobs.ts";
import { UserError } from "../../core/errors.ts";
import type { Judge } from "../../core/run.ts";
import type { Task } from "../../core/task.ts";
import { shellWord } from "../../core/words.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { Repository } from "../../repository/repository.ts";
import { OFFICIAL, OfficialKey } from "../swe-bench/key.ts";
import { type Files, imageContext, WITH_NODE } from "./context.ts";

/** What a format that writes a folder for each task works with. */
export interface Exporting {
  benchmark: Benchmark;
  kind: Kind;
  judge: Judge | undefined;
  blobs: Blobs;
  /** With the task's commits in it. */
  repositoryOf(task: Task): Promise<Repository>;
}

/** The Docker build context of a task. An imported SWE-bench task starts from its own image, and needs no clone. */
export async function environmentOf(task: Task, { blobs, repositoryOf }: Exporting): Promise<Files> {
  if (task.grader !== OFFICIAL) return imageContext(task, await repositoryOf(task), blobs);
  const { image, workdir, imagePatch } = OfficialKey.parse(task.key);
  if (!image || !/^[\w.:@/-]+$/.test(image)) throw refuseUnrunnable(task, "names no image");
  const broken = "git apply /tmp/bug.patch && rm -rf .git /tmp/bug.patch && git init -q && git add -A";
  const lines = [
    `FROM --platform=linux/amd64 ${image}`,
    WITH_NODE,
    `WORKDIR ${shellWord(workdir)}`,
    ...(imagePatch
      ? ["COPY bug.patch /tmp/", `RUN ${broken} && git -c user.name=user -c user.email=user@localhost commit -qm Start`]
      : []),
  ];
  return { Dockerfile: `${lines.join("\n")}\n`, ...(imagePatch && { "bug.patch": await blobs.get(imagePatch) }) };
}

export function refuseUnrunnable({ id }: Task, why: string, next = "Leave it out with --ignore-ids."): UserError {
  return new UserError("cannot-export", `${id} could not be graded there: it ${why}.`, next);
}
