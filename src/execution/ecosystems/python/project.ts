import type { Tree } from "../../../repository/trees/tree.ts";
import { type ConfigTable, readIni, readToml, textAt, textsAt } from "../../project-files/config-files.ts";
import { poetrySpecifier } from "./requirement.ts";

/** A Python project's manifests, read without running them. */
export interface PythonProject {
  tree: Tree;
  pyproject: ConfigTable;
  setupCfg: ReturnType<typeof readIni>;
  setupPy: string;
  name: string | undefined;
  requiresPython: string | undefined;
  /** Undefined for a folder of code that is not a package. */
  backend: { name: string; path: string[]; requires: string[] } | undefined;
}

export async function readProject(tree: Tree): Promise<PythonProject> {
  const [pyprojectText, setupCfgText, setupPy] = await Promise.all([
    tree.text("pyproject.toml"),
    tree.text("setup.cfg"),
    tree.text("setup.py"),
  ]);
  const pyproject = readToml(pyprojectText);
  const setupCfg = readIni(setupCfgText);
  const argument = (name: string) => new RegExp(`\\b${name}\\s*=\\s*["']([^"']+)["']`).exec(setupPy)?.[1];
  const poetryPython = textAt(pyproject, "tool", "poetry", "dependencies", "python");
  const declared = textAt(pyproject, "build-system", "build-backend");
  const requires = textsAt(pyproject, "build-system", "requires");
  const packaged = declared !== undefined || setupPy !== "" || setupCfg.metadata?.name !== undefined;
  return {
    tree,
    pyproject,
    setupCfg,
    setupPy,
    name:
      textAt(pyproject, "project", "name") ??
      textAt(pyproject, "tool", "poetry", "name") ??
      setupCfg.metadata?.name ??
      argument("name"),
    requiresPython:
      textAt(pyproject, "project", "requires-python") ??
      (poetryPython && poetrySpecifier(poetryPython)) ??
      setupCfg.options?.python_requires ??
      argument("python_requires"),
    backend: packaged
      ? {
          name: declared ?? "setuptools.build_meta",
          path: textsAt(pyproject, "build-system", "backend-path"),
          requires: requires.length > 0 ? requires : ["setuptools", "wheel"],
        }
      : undefined,
  };
}
