import { shellWord } from "../../common/shell-word.ts";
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

/** The Docker build context of a task. */
export async function environmentOf(task: Task, source: FolderSource): Promise<Files> {
  return task.grader === OFFICIAL ? importedEnvironment(task, source) : minedEnvironment(task, source);
}

async function minedEnvironment(task: Task, { blobs, repositoryOf }: FolderSource): Promise<Files> {
  const obstacle = await obstacleIn(task, blobs);
  if (obstacle) throw refuseUnrunnable(task, obstacle);
  const repository = await repositoryOf(task);
  const tree = task.environment && (await repository.tree(task.base));
  if (tree && (tree.submodules.size > 0 || (await usesLfs(tree))))
    throw refuseUnrunnable(task, "has submodules or Git LFS files");
  return imageContext(task, repository, blobs);
}

/** An imported SWE-bench task starts from its own image. Only a task of SWE-smith needs a clone. */
async function importedEnvironment(task: Task, { blobs, repositoryOf }: FolderSource): Promise<Files> {
  const { image, workdir, imagePatch } = OfficialKey.parse(task.key);
  if (!image || !/^[\w.:@/-]+$/.test(image)) throw refuseUnrunnable(task, "names no image");
  const hidden = await hiddenInImage(task, blobs, repositoryOf);
  if (hidden?.isInSource) throw refuseUnrunnable(task, "has tests inside its source");
  const lines = [
    `FROM --platform=linux/amd64 ${NODE_IMAGE} AS helper`,
    `FROM --platform=linux/amd64 ${image}`,
    withNode("helper"),
    `WORKDIR ${shellWord(workdir)}`,
  ];
  if (!imagePatch) return { Dockerfile: `${lines.join("\n")}\n` };
  // The history is replaced, since it holds the code without the bug.
  const addBug = [
    "git apply /tmp/bug.patch",
    ...(hidden?.remove ?? []),
    "rm -rf .git /tmp/bug.patch",
    "git init -q",
    "git add -A",
    "git -c user.name=user -c user.email=user@localhost commit -qm Start",
  ];
  lines.push("COPY bug.patch /tmp/", `RUN ${addBug.join(" && ")}`);
  return { Dockerfile: `${lines.join("\n")}\n`, "bug.patch": await blobs.get(imagePatch) };
}

/** What keeps a mined task from being graded in an image, where its tests are put in place by whole files. */
export async function obstacleIn({ environment, key }: Task, blobs: Blobs): Promise<string | undefined> {
  if (!environment) return undefined;
  const { recipe, others, services } = environment;
  if (others) return "spans several projects";
  if (services) return "needs services";
  if (recipe.image) return "needs the project's own image, which may hold its fix";
  if (recipe.base) return "needs the dependencies of two commits";
  if (recipe.details.tool === "gradle") return "is built by Gradle";
  const { data } = FixKey.safeParse(key);
  const tests = data ? parseDiff(`${await blobs.get(data.testPatch)}`) : [];
  const hasInlineTests = tests.some(({ path }) => path.endsWith(".rs") && !isConventionalTest(path));
  return hasInlineTests ? "has tests inside its source" : undefined;
}
