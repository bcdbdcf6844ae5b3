import { listAt, readIni, readToml, tableAt, textAt, textsAt } from "../../project-files/config-files.ts";
import type { PythonProject } from "./project.ts";

export interface ToxEnvironment {
  /** In the format of a requirements file. */
  deps: string;
  extras: string[];
  groups: string[];
}

/** What tox's default test environment installs, in any of the places where tox is configured. */
export async function readTox({ tree, pyproject, setupCfg }: PythonProject): Promise<ToxEnvironment> {
  const legacy = readIni(textAt(pyproject, "tool", "tox", "legacy_tox_ini") ?? "");
  const ini = { ...setupCfg, ...legacy, ...readIni(await tree.text("tox.ini")) };
  const toml = {
    ...tableAt(pyproject, "tool", "tox", "env_run_base"),
    ...tableAt(readToml(await tree.text("tox.toml")), "env_run_base"),
  };
  const lines = (key: string) =>
    [ini.testenv?.[key] ?? "", ...listAt(toml, key).filter((item) => typeof item === "string")]
      .join("\n")
      .replace(/\{\[([^\]]+)\](\w+)\}/g, (_all, section: string, name: string) => ini[section]?.[name] ?? "")
      .replace(/\{(toxinidir|tox_root)\}\/?/g, "")
      .split("\n")
      // A line that starts with factors is for some environments only, and one with braces needs tox to expand it.
      .filter((line) => !/^[\w{}!,.\s-]+:\s/.test(line) && !line.includes("{"));
  const names = (key: string) => lines(key).flatMap((line) => line.split(/[\s,]+/).filter(Boolean));
  const hatch = ["test", "hatch-test"].flatMap((name) =>
    ["dependencies", "extra-dependencies"].flatMap((key) => textsAt(pyproject, "tool", "hatch", "envs", name, key)),
  );
  return { deps: [...lines("deps"), ...hatch].join("\n"), extras: names("extras"), groups: names("dependency_groups") };
}
