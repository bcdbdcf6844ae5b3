import { fromFolder, inFolder } from "../../../common/folders.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { Home } from "../ecosystem.ts";
import { foldersWith } from "../manifests.ts";

export const POM = "pom.xml";
const GRADLE_BUILDS = ["build.gradle", "build.gradle.kts"];
const GRADLE_SETTINGS = ["settings.gradle", "settings.gradle.kts"];

/** What a Gradle build is made of. It is code, so no part of it can be restored alone. */
export const GRADLE_FILES = [
  "**/*.gradle{,.kts}",
  "**/gradle.properties",
  "**/gradle/**/*.{toml,properties,jar}",
  "**/{buildSrc,build-logic}",
];

export type BuildTool = "maven" | "gradle";

export function withoutComments(xml: string): string {
  return xml.replace(/<!--[\s\S]*?-->/g, "");
}

/** The module of a file, and the build that it is part of. Where a project has both, Maven's is taken. */
export async function buildOf(tree: Tree, file: string): Promise<(Home & { tool: BuildTool }) | undefined> {
  // A build inside `src` is a test's input.
  const outside = file.replace(/(^|\/)src\/(main|test|it)\/.*/, "$1_");
  const [folder] = foldersWith(tree, outside, [POM, ...GRADLE_BUILDS, ...GRADLE_SETTINGS]);
  if (folder === undefined) return undefined;
  if (!tree.has(inFolder(folder, POM))) {
    const [root = folder] = foldersWith(tree, outside, GRADLE_SETTINGS);
    // A module needs no script of its own.
    const module = outside === file ? folder : outside.replace(/\/?_$/, "");
    return { root, folder: module, tool: "gradle" };
  }
  let root = folder;
  for (const above of foldersWith(tree, inFolder(folder, POM), [POM]).slice(1)) {
    const listed = withoutComments(await tree.text(inFolder(above, POM))).matchAll(/<module>\s*(.*?)\s*<\/module>/g);
    if ([...listed].some(([, path = ""]) => inFolder("", path.replace(/\/pom\.xml$/, "")) === fromFolder(above, root)))
      root = above;
  }
  return { root, folder, tool: "maven" };
}
