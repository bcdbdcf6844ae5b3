import { existsSync } from "node:fs";
import { mkdir, open, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { shellWord } from "../../../common/shell-word.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { isExecutable } from "../../../system/find-program.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import type { Box } from "../../sandboxes/sandbox.ts";
import { provideAssets } from "../../workspace/assets.ts";
import type { Attachment } from "../ecosystem.ts";
import { type Toolchain, toolchainMounts } from "../toolchains.ts";
import { type PythonProject, readProject } from "./project.ts";
import { normalName } from "./requirement.ts";

/**
 * Gives a workspace a small virtual environment of its own, which sees the shared packages. The project is then
 * installed into it, in editable form, by its own backend: the code under test can only be the workspace's.
 */
export async function attachVenv(
  python: Toolchain,
  { folder, siblings }: { folder: string; siblings: string[] },
  box: Box,
  tree: Tree,
): Promise<Attachment> {
  const project = await readProject(tree);
  const projects = [...(await Promise.all(siblings.map((path) => readProject(tree.within(path))))), project];
  const name = `.v${basename(box.inside("env"))}`;
  const host = join(box.host("home"), name);
  const venv = join(box.inside("home"), name);
  const shared = join(box.inside("env"), "site");
  const packages = join("lib", `python${python.line}`, "site-packages");
  await mkdir(join(host, packages), { recursive: true });
  await mkdir(join(host, "bin"));
  const config = `home = ${dirname(python.program)}\ninclude-system-site-packages = false\nversion = ${python.version}\n`;
  await writeFile(join(host, "pyvenv.cfg"), config);
  // The name sorts first, so that no file in the workspace can take the place of a dependency.
  const bytes = Buffer.from(shared).toString("hex");
  await writeFile(
    join(host, packages, "000.pth"),
    `import os, site; site.addsitedir(os.fsdecode(bytes.fromhex("${bytes}")))\n`,
  );
  for (const name of ["python", "python3", `python${python.line}`])
    await symlink(python.program, join(host, "bin", name));

  for (const script of entriesOf(join(folder, "site/bin")).filter(isExecutable)) {
    const target = join(shared, "bin", basename(script));
    const argv = (await isPythonScript(script)) ? [join(venv, "bin/python"), target] : [target];
    const wrapper = `#!/bin/sh\nexec ${argv.map(shellWord).join(" ")} "$@"\n`;
    await writeFile(join(host, "bin", basename(script)), wrapper, { mode: 0o755, flag: "wx" }).catch(() => {});
  }

  const buildFolder = join(box.inside("env"), "build");
  const script = await provideAssets(box, "python/repotrial_backend.py");
  return {
    path: [join(venv, "bin")],
    variables: { VIRTUAL_ENV: venv, PYTHONHASHSEED: "0", PYTHONNOUSERSITE: "1", ...backendVariables(project.backend) },
    mounts: toolchainMounts(python),
    hidden: projects.flatMap((each) => copiesUnder([python.prefix, "/usr", "/usr/local"], each)),
    exposedCopies: (mounts) => {
      const venvs = mounts.filter((path) => existsSync(join(path, "pyvenv.cfg")));
      return projects.flatMap((each) => copiesUnder(venvs, each));
    },
    prepare: projects.map(({ backend, name }, index) => [
      join(venv, "bin/python"),
      script,
      "develop",
      JSON.stringify({ backend, name, buildFolder, folder: siblings[index] ?? "." }),
    ]),
  };
}

/** A workspace has no history, so a backend that derives the version from git is given one. */
export function backendVariables(backend: PythonProject["backend"]): Record<string, string> {
  if (!backend) return {};
  const names = [
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "PBR_VERSION",
  ];
  return Object.fromEntries(names.map((name) => [name, "9999.0.0"]));
}

/** Copies of the project that happen to be installed on this machine. They may be later than the task. */
function copiesUnder(prefixes: string[], { name }: PythonProject): string[] {
  if (!name) return [];
  return prefixes
    .flatMap((prefix) => entriesOf(join(prefix, "lib")))
    .filter((lib) => basename(lib).startsWith("python"))
    .flatMap((lib) => ["site-packages", "dist-packages"].flatMap((site) => entriesOf(join(lib, site))))
    .filter((path) => normalName(basename(path).replace(/^_|\.py$/g, "")) === normalName(name));
}

export async function isPythonScript(path: string): Promise<boolean> {
  await using file = await open(path);
  const { buffer } = await file.read({ buffer: Buffer.alloc(1024), position: 0 });
  return /^#!(.*python|\/bin\/sh\n'''exec)/.test(buffer.toString("latin1"));
}
