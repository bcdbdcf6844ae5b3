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

const NODE_MANIFEST = /package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml/.source;
const NODE_SETTINGS = /\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs/.source;
const PYTHON_MANIFEST = /pyproject\.toml|setup\.cfg|(uv|poetry)\.lock|[\w-]*requirements[\w/-]*\.txt/.source;

/** Files that an install reads. No other file of a later commit may get into an image. */
const MANIFEST = new RegExp(`(^|/)(${NODE_MANIFEST}|${NODE_SETTINGS}|${PYTHON_MANIFEST})$|(^|/)patches/`);

export const NODE_IMAGE = "node:22-bookworm-slim";
export const withNode = (from: string) => `COPY --from=${from} /usr/local /opt/node`;

const BASE_IMAGES: Record<string, (version: string) => string> = {
  python: (version) => `python:${version}`,
  go: (version) => `golang:${version}`,
  rust: (version) => `rust:${version}`,
  java: (version) => `maven:3-eclipse-temurin-${version}`,
};

/** The helper and the scripts that it starts, under `folder`. */
export function helperFiles(folder: string): Files {
  const scriptsIn = (assetFolder: string) =>
    readdirSync(join(PACKAGE, assetFolder))
      .filter((name) => /\.\w+$/.test(name))
      .map((name) => `${assetFolder}/${name}`);
  const assets = [...scriptsIn("assets/node"), ...scriptsIn("assets/python")];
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
    // The images of old Node releases have a system that is too old for the helper's Node, so only their Node is copied.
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
