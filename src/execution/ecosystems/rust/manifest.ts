import { stringify } from "smol-toml";
import { fromFolder, inFolder, isUnder } from "../../../common/folders.ts";
import { hashData } from "../../../common/hash.ts";
import { withTestsOf } from "../../../repository/code/rust-tests.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import {
  type ConfigTable,
  listAt,
  readToml,
  tableAt,
  textAt,
  textsAt,
  valueAt,
} from "../../project-files/config-files.ts";
import type { ConfigSection } from "../../project-files/config-sections.ts";
import type { Home } from "../ecosystem.ts";
import { foldersWith, isAmongTests, TEST_LIBRARY } from "../manifests.ts";

export const MANIFEST = "Cargo.toml";

export async function readManifest(tree: Tree, folder = ""): Promise<ConfigTable> {
  return readToml(await tree.text(inFolder(folder, MANIFEST)));
}

export async function homeOf(tree: Tree, file: string): Promise<Home | undefined> {
  for (const folder of foldersWith(tree, file, [MANIFEST])) {
    if (!valueAt(await readManifest(tree, folder), "package")) continue;
    for (const root of foldersWith(tree, inFolder(folder, MANIFEST), [MANIFEST])) {
      const workspace = valueAt(await readManifest(tree, root), "workspace");
      if (!workspace) continue;
      const path = fromFolder(root, folder);
      const isExcluded = textsAt(workspace, "exclude").some((excluded) => isUnder(path, inFolder("", excluded)));
      const isListed = textsAt(workspace, "members").some((member) =>
        isUnder(path, inFolder("", member.split("*")[0] ?? "")),
      );
      if (!isExcluded && (!isAmongTests(folder) || (isListed && root !== folder))) return { root, folder };
      break;
    }
    if (!isAmongTests(folder)) return { root: folder, folder };
  }
  return undefined;
}

export interface Target {
  /** The arguments of `cargo test` that name it. */
  flags: string[];
  features: string[];
}

/** A package's programs that can hold tests, by their first files. */
export async function targetsOf(tree: Tree): Promise<Map<string, Target>> {
  const manifest = await readManifest(tree);
  const name = textAt(manifest, "package", "name") ?? "";
  const targets = new Map<string, Target>();
  const declared = new Set<string>();
  const add = (kind: string, targetName: string, paths: (string | undefined)[], entry?: unknown) => {
    const path = paths.map((candidate) => inFolder("", candidate ?? "")).find((candidate) => tree.has(candidate));
    if (!path || declared.has(path) || declared.has(`${kind} ${targetName}`)) return;
    declared.add(path).add(`${kind} ${targetName}`);
    const hasHarness = valueAt(entry, "harness") !== false;
    if (valueAt(entry, "test") === false || (!hasHarness && kind !== "test")) return;
    const flags = [...(kind === "lib" ? ["--lib"] : [`--${kind}`, targetName]), ...(hasHarness ? ["--"] : [])];
    targets.set(path, { flags, features: textsAt(entry, "required-features") });
  };

  add("lib", name, [textAt(manifest, "lib", "path"), "src/lib.rs"], manifest.lib);
  for (const [kind, folder] of [
    ["bin", "src/bin"],
    ["test", "tests"],
  ] as const) {
    for (const entry of listAt(manifest, kind)) {
      const targetName = textAt(entry, "name") ?? "";
      const main = kind === "bin" ? ["src/main.rs"] : [];
      add(
        kind,
        targetName,
        [textAt(entry, "path"), `${folder}/${targetName}.rs`, `${folder}/${targetName}/main.rs`, ...main],
        entry,
      );
    }
    // In the first edition, naming one target of a kind turns off the search for others.
    const isFirstEdition = (valueAt(manifest, "package", "edition") ?? "2015") === "2015";
    const discoversByDefault = !(isFirstEdition && kind in manifest);
    const discovers = valueAt(manifest, "package", `auto${kind}s`) ?? discoversByDefault;
    if (!discovers) continue;
    if (kind === "bin") add(kind, name, ["src/main.rs"]);
    for (const path of tree.within(folder).paths) {
      const targetName = /^([^/]+?)(\/main)?\.rs$/.exec(path)?.[1];
      if (targetName) add(kind, targetName, [`${folder}/${path}`]);
    }
  }
  return targets;
}

export const inlineTests: ConfigSection = {
  file: /\.rs$/,
  holdsTests: true,
  restore: (submitted, trusted) => (submitted === "" ? "" : withTestsOf(submitted, trusted)),
};

const TEST_TABLES = ["dev-dependencies", "dev_dependencies", "test", "profile", "patch", "replace"];

/**
 * The tables that say how tests are built come from the real fix. The submission also gets the features and shared
 * dependencies that it lacks.
 */
export const testTables: ConfigSection = {
  file: MANIFEST,
  restore(submitted, trusted) {
    const submittedToml = readToml(submitted);
    const trustedToml = readToml(trusted);
    if (submitted === "" || trusted === "") return submitted;
    // Our parser may refuse a file that Cargo accepts. Nothing in such a file can be trusted.
    if (Object.keys(submittedToml).length === 0) return trusted;
    const result = structuredClone(submittedToml);
    const take = (...path: string[]) => put(result, path, structuredClone(valueAt(trustedToml, ...path)));
    for (const key of TEST_TABLES) take(key);
    for (const platform of Object.keys({ ...tableAt(trustedToml, "target"), ...tableAt(submittedToml, "target") }))
      take("target", platform, "dev-dependencies");
    take("package", "autotests");
    take("lib", "harness");
    for (const name of Object.keys(tableAt(trustedToml, "workspace", "dependencies")))
      if (!valueAt(submittedToml, "workspace", "dependencies", name) || TEST_LIBRARY.test(name))
        take("workspace", "dependencies", name);
    for (const path of listsOf(result)) {
      for (const [name, entry] of Object.entries(tableAt(result, ...path))) {
        // The real fix may have raised the version of one of the project's packages, which a submission need not do.
        const isTaken = hashData([entry]) !== hashData([valueAt(submittedToml, ...path, name)]);
        if (isTaken && valueAt(entry, "path")) delete (entry as ConfigTable).version;
      }
    }
    // The hidden tests may use a crate that the real fix added, and that the submission does not need.
    for (const [name, entry] of Object.entries(tableAt(trustedToml, "dependencies"))) {
      const isPlain = ["path", "workspace", "optional"].every((key) => !valueAt(entry, key));
      if (isPlain && !valueAt(submittedToml, "dependencies", name) && !valueAt(trustedToml, "dev-dependencies", name))
        put(result, ["dev-dependencies", name], entry);
    }
    for (const name of Object.keys(tableAt(trustedToml, "features")))
      if (!valueAt(submittedToml, "features", name) && !valueAt(submittedToml, "dependencies", name))
        put(result, ["features", name], []);
    return hashData(result) === hashData(submittedToml) ? submitted : `${stringify(result)}\n`;
  },
};

function listsOf(manifest: ConfigTable): string[][] {
  const platforms = Object.keys(tableAt(manifest, "target")).map((name) => ["target", name, "dev-dependencies"]);
  return [["dev-dependencies"], ["dev_dependencies"], ["workspace", "dependencies"], ...platforms];
}

function put(table: ConfigTable, [key = "", ...rest]: string[], value: unknown): void {
  if (value === undefined && !(key in table)) return;
  if (rest.length > 0) {
    table[key] = tableAt(table, key);
    put(tableAt(table, key), rest, value);
  } else if (value === undefined) delete table[key];
  else table[key] = value;
}
