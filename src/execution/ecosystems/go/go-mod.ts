import { inFolder } from "../../../common/folders.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { ConfigSection } from "../../project-files/config-sections.ts";
import { TEST_LIBRARY } from "../manifests.ts";
import { compareVersions } from "../toolchains.ts";

const statement = (verb: string) => new RegExp(`^[ \\t]*${verb}(?=[ \\t(])[ \\t]*(?:\\(([^)]*)\\)|(.*))`, "gm");
const withoutComments = (text: string) => text.replace(/(^|\s)\/\/.*/g, "");

/** The entries of one verb in a `go.mod` or `go.work`, in a block or not. */
export function directives(text: string, verb: string): string[] {
  return [...withoutComments(text).matchAll(statement(verb))]
    .flatMap(([, block, line = ""]) => (block ?? line).split("\n"))
    .map((line) => line.trim().replaceAll('"', ""))
    .filter(Boolean);
}

/** The folders of the modules that are built together at a project's root. */
export async function modulesOf(tree: Tree): Promise<string[]> {
  if (!tree.has("go.work")) return [""];
  return directives(await tree.text("go.work"), "use").map((path) => inFolder("", path));
}

/** The text of each module's `go.mod`. */
export async function goModsOf(tree: Tree): Promise<string[]> {
  return Promise.all((await modulesOf(tree)).map((folder) => tree.text(inFolder(folder, "go.mod"))));
}

/**
 * A submission keeps its own versions. It gets the modules, the test libraries and the language version that the hidden
 * tests may need, and cannot put code of its own in a module's place.
 */
export const goMod: ConfigSection = {
  file: "go.mod",
  restore(submitted, trusted) {
    if (submitted === "" || trusted === "") return submitted;
    const moduleOf = (line: string) => line.split(/\s/)[0];
    const submittedLines = directives(submitted, "require");
    const wanted = directives(trusted, "require");
    const lacking = wanted.filter((line) => !submittedLines.includes(line));
    const stale = submittedLines.filter(
      (line) => TEST_LIBRARY.test(line) && lacking.some((other) => moduleOf(other) === moduleOf(line)),
    );
    const kept = submittedLines.filter((line) => !stale.includes(line));
    const fresh = lacking.filter((line) => !kept.map(moduleOf).includes(moduleOf(line)));
    const added = [...(stale.length > 0 ? kept : []), ...fresh].map((line) => `require ${line}`);
    let text = stale.length > 0 ? withoutComments(submitted).replace(statement("require"), "") : submitted;
    const replaced = directives(trusted, "replace");
    if (`${replaced}` !== `${directives(text, "replace")}`) {
      text = withoutComments(text).replace(statement("replace"), "");
      added.push(...replaced.map((line) => `replace ${line}`));
    }
    const [trustedVersion] = directives(trusted, "go");
    const [submittedVersion = "0"] = directives(text, "go");
    if (trustedVersion && compareVersions(trustedVersion, submittedVersion) > 0) {
      text = text.replace(statement("go"), "");
      added.push(`go ${trustedVersion}`);
    }
    return added.length > 0 ? `${text}\n${added.join("\n")}\n` : text;
  },
};

export const goSum: ConfigSection = {
  file: /^go(\.work)?\.sum$/,
  restore(submitted, trusted) {
    const present = new Set(submitted.split("\n"));
    const added = trusted.split("\n").filter((line) => line !== "" && !present.has(line));
    return added.length > 0 ? `${submitted}\n${added.join("\n")}\n` : submitted;
  },
};
