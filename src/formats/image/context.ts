import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Blobs } from "../../domain/blobs.ts";
import type { Task } from "../../domain/task.ts";
import { git, gitLine } from "../../repository/git.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import type { Repository } from "../../repository/repository.ts";
import { baseTree } from "../../repository/trees/base-tree.ts";
import { proposedTrees } from "../../repository/trees/proposed-trees.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Files } from "../exporter.ts";
import { HELPER, type ImageSetup, IN_IMAGE } from "./layout.ts";

const PACKAGE = fileURLToPath(new URL("../../..", import.meta.url));

/** Files that steer an install. No other file of a later commit may get into an image. */
const MANIFEST =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|pyproject\.toml|setup\.cfg|(uv|poetry)\.lock|[\w-]*requirements[\w/-]*\.txt)$|(^|\/)patches\//;

export const NODE_IMAGE = "node:22-bookworm-slim";
export const withNode = (from: string) => `COPY --from=${from} /usr/local /opt/node`;

const BASE_IMAGES: Record<string, (line: string) => string> = {
  python: (line) => `python:${line}`,
  go: (line) => `golang:${line}`,
  rust: (line) => `rust:${line}`,
  java: (line) => `maven:3-eclipse-temurin-${line}`,
};

/** The helper and the scripts that it starts, under `folder`. */
export function helperFiles(folder: string): Files {
  const assets = ["assets/node", "assets/python"].flatMap((one) =>
    readdirSync(join(PACKAGE, one)).flatMap((name) => (/\.\w+$/.test(name) ? `${one}/${name}` : [])),
  );
  return Object.fromEntries([HELPER, ...assets].map((path) => [`${folder}/${path}`, { link: join(PACKAGE, path) }]));
}

/** A Docker build context for a task: its files without their history, and its environment, installed as we install it. */
export async function imageContext(task: Task, repository: Repository, blobs: Blobs): Promise<Files> {
  const { environment, proposal } = task;
  await using editor = await TreeEditor.open(repository);
  const treeOf = (treeish: string) => gitLine(["rev-parse", `${treeish}^{tree}`], editor.options);
  const base = await baseTree(editor, task, blobs);
  const { before, after } = proposal
    ? await proposedTrees(editor, base, proposal, blobs)
    : { before: undefined, after: base };
  const isManifest = (path: string) => MANIFEST.test(path) && !isConventionalTest(path);
  const setup: ImageSetup = {
    environment,
    tree: await treeOf(after),
    before: before && (await treeOf(before)),
    manifests: await treeOf(await editor.graft(after, environment?.recipe.commit ?? after, isManifest)),
    lock: environment?.recipe.lock && `${await blobs.get(environment.recipe.lock)}`,
  };
  const input = `${[setup.tree, setup.manifests, setup.before ?? setup.tree].join("\n")}\n`;
  const { ecosystem = "", toolchain = "" } = environment?.recipe ?? {};
  const { own, node, checkout } = IN_IMAGE;
  const dockerfile = [
    `FROM ${BASE_IMAGES[ecosystem]?.(toolchain) ?? "buildpack-deps:bookworm"}`,
    // The images of old Nodes have a system that is too old for the helper's.
    ...(ecosystem === "node" ? [`COPY --from=node:${toolchain}-slim /usr/local /usr/local`] : []),
    withNode(NODE_IMAGE),
    `COPY repotrial ${own}`,
    `RUN ${node} ${own}/${HELPER} set-up ${checkout}`,
    `ENV BASH_ENV=${own}/variables.sh`,
    `RUN echo '. ${own}/variables.sh' | tee /etc/profile.d/repotrial.sh >>/etc/bash.bashrc`,
    `WORKDIR ${checkout}\n`,
  ];
  return {
    Dockerfile: dockerfile.join("\n"),
    ...helperFiles("repotrial"),
    "repotrial/setup.json": JSON.stringify(setup),
    "repotrial/trees.pack": await git(["pack-objects", "--quiet", "--revs", "--stdout"], { ...editor.options, input }),
  };
}
