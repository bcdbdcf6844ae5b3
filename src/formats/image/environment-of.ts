import { shellWord } from "../../common/words.ts";
import type { Blobs } from "../../domain/blobs.ts";
import type { Task } from "../../domain/task.ts";
import { FixKey } from "../../kinds/fix/key.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import { usesLfs } from "../../repository/trees/large-files.ts";
import { type Files, type FolderSource, refuseUnrunnable } from "../exporter.ts";
import { hiddenInImage } from "../swe-bench/hidden-in-image.ts";
import { OFFICIAL, OfficialKey } from "../swe-bench/key.ts";
import { imageContext, NODE_IMAGE, withNode } from "./context.ts";

/** The Docker build context of a task. An imported SWE-bench task starts from its own image, and only one of SWE-smith needs a clone. */
export async function environmentOf(task: Task, source: FolderSource): Promise<Files> {
  const { blobs, repositoryOf } = source;
  if (task.grader !== OFFICIAL) {
    const obstacle = await obstacleIn(task, blobs);
    if (obstacle) throw refuseUnrunnable(task, obstacle);
    const repository = await repositoryOf(task);
    const tree = task.environment && (await repository.tree(task.base));
    if (tree && (tree.submodules.size > 0 || (await usesLfs(tree))))
      throw refuseUnrunnable(task, "has submodules or Git LFS files");
    return imageContext(task, repository, blobs);
  }
  const { image, workdir, imagePatch } = OfficialKey.parse(task.key);
  if (!image || !/^[\w.:@/-]+$/.test(image)) throw refuseUnrunnable(task, "names no image");
  const hidden = await hiddenInImage(task, blobs, repositoryOf);
  if (hidden?.isInSource) throw refuseUnrunnable(task, "has tests inside its source");
  const steps = ["git apply /tmp/bug.patch", ...(hidden?.remove ?? []), "rm -rf .git /tmp/bug.patch"];
  const broken = [...steps, "git init -q", "git add -A"].join(" && ");
  const lines = [
    `FROM --platform=linux/amd64 ${NODE_IMAGE} AS helper`,
    `FROM --platform=linux/amd64 ${image}`,
    withNode("helper"),
    `WORKDIR ${shellWord(workdir)}`,
    ...(imagePatch
      ? ["COPY bug.patch /tmp/", `RUN ${broken} && git -c user.name=user -c user.email=user@localhost commit -qm Start`]
      : []),
  ];
  return { Dockerfile: `${lines.join("\n")}\n`, ...(imagePatch && { "bug.patch": await blobs.get(imagePatch) }) };
}

/** What keeps a mined task from being graded in an image, where its tests are put in place by whole files. */
export async function obstacleIn({ environment, key }: Task, blobs: Blobs): Promise<string | undefined> {
  if (!environment) return undefined;
  const { recipe, others, services } = environment;
  if (others || services) return others ? "spans several projects" : "needs services";
  if (recipe.base || recipe.details.tool === "gradle")
    return recipe.base ? "needs the dependencies of two commits" : "is built by Gradle";
  const { data } = FixKey.safeParse(key);
  const tests = data ? parseDiff(`${await blobs.get(data.testPatch)}`) : [];
  return tests.some(({ path }) => path.endsWith(".rs") && !isConventionalTest(path))
    ? "has tests inside its source"
    : undefined;
}
