import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** These outrank the project's own attributes, so that files hold exactly the bytes of their blobs. */
const VERBATIM = "* -text -eol -filter -ident -working-tree-encoding\n";

/** What running a project leaves behind, and what is never part of a submission. */
const GENERATED_FILES = [
  "node_modules",
  "__pycache__/",
  "*.pyc",
  ".pytest_cache/",
  "*.egg-info/",
  ".hypothesis/",
  ".coverage",
];

/** Writes an empty git directory with no hooks and no trace of the user's configuration. */
export async function createGitDir(folder: string, { bare, format }: { bare: boolean; format: string }): Promise<void> {
  for (const part of ["objects/pack", "refs/heads", "info"]) await mkdir(join(folder, part), { recursive: true });
  const config = [
    `[core]\nrepositoryformatversion = ${format === "sha1" ? 0 : 1}\nbare = ${bare}\nfilemode = true`,
    format === "sha1" ? "" : `[extensions]\nobjectformat = ${format}`,
    "[user]\nname = repotrial\nemail = repotrial@localhost",
    "[gc]\nauto = 0\n",
  ];
  await Promise.all([
    writeFile(join(folder, "HEAD"), "ref: refs/heads/main\n"),
    writeFile(join(folder, "config"), config.join("\n")),
    writeFile(join(folder, "info/attributes"), VERBATIM),
    writeFile(join(folder, "info/exclude"), `${GENERATED_FILES.join("\n")}\n`),
  ]);
}
