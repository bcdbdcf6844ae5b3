import type { Tree } from "../../repository/trees/tree.ts";

/** Folders that could hold any project. */
const ANY_PROJECT = /^(repo|repository|git|mirror|clone|checkout|workspace|work|src|source|code)$/i;

/** Where a project gives its own name. */
const MANIFESTS = {
  "package.json": /^\s*\{[^{]*?"name"\s*:\s*"([\w@./-]+)"/,
  "pyproject.toml": /^\[(?:project|tool\.poetry)\]\s*(?:^(?!\[).*\r?\n)*?^name\s*=\s*["']([\w.-]+)["']/m,
  "Cargo.toml": /^\[package\]\s*(?:^(?!\[).*\r?\n)*?^name\s*=\s*["']([\w.-]+)["']/m,
  "go.mod": /^module\s+([\w./-]+)/m,
};

/** What a brief calls the repository: its name or, if that is a folder's that says nothing, the name in its manifest. */
export async function projectName(name: string, tree: Tree): Promise<string> {
  if (!ANY_PROJECT.test(name)) return name;
  for (const [path, pattern] of Object.entries(MANIFESTS)) {
    const declared = tree.has(path) && pattern.exec(await tree.text(path))?.[1];
    if (declared) return declared;
  }
  return name;
}
