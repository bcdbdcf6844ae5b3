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
      const isExcluded = textsAt(workspace, "exclude").some((one) => isUnder(path, inFolder("", one)));
      const isListed = textsAt(workspace, "members").some((one) =>
        isUnder(path, inFolder("", one.split("*")[0] ?? "")),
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
  const add = (kind: string, own: string, paths: (string | undefined)[], entry?: unknown) => {
    const path = paths.map((one) => inFolder("", one ?? "")).find((one) => tree.has(one));
    if (!path || declared.has(path) || declared.has(`${kind} ${own}`)) return;
    declared.add(path).add(`${kind} ${own}`);
    const hasHarness = valueAt(entry, "harness") !== false;
    if (valueAt(entry, "test") === false || (!hasHarness && kind !== "test")) return;
    const flags = [...(kind === "lib" ? ["--lib"] : [`--${kind}`, own]), ...(hasHarness ? ["--"] : [])];
    targets.set(path, { flags, features: textsAt(entry, "required-features") });
  };

  add("lib", name, [textAt(manifest, "lib", "path"), "src/lib.rs"], manifest.lib);
  for (const [kind, folder] of [
    ["bin", "src/bin"],
    ["test", "tests"],
  ] as const) {
    for (const entry of listAt(manifest, kind)) {
      const own = textAt(entry, "name") ?? "";
      const main = kind === "bin" ? ["src/main.rs"] : [];
      add(kind, own, [textAt(entry, "path"), `${folder}/${own}.rs`, `${folder}/${own}/main.rs`, ...main], entry);
    }
    // In the first edition, naming one target of a kind turns off the search for others.
    const isOldest = (valueAt(manifest, "package", "edition") ?? "2015") === "2015";
    if (!(valueAt(manifest, "package", `auto${kind}s`) ?? !(isOldest && kind in manifest))) continue;
    if (kind === "bin") add(kind, name, ["src/main.rs"]);
    for (const path of tree.within(folder).paths) {
      const own = /^([^/]+?)(\/main)?\.rs$/.exec(path)?.[1];
      if (own) add(kind, own, [`${folder}/${path}`]);
    }
  }
  return targets;
}

export const inlineTests: ConfigSection = {
  file: /\.rs$/,
  holdsTests: true,
  restore: (submitted, trusted) => (submitted === "" ? "" : withTestsOf(submitted, trusted)),
};

const OURS = ["dev-dependencies", "dev_dependencies", "test", "profile", "patch", "replace"];

/** What says how tests are built is the real fix's. The submission also gets the features and shared dependencies that it lacks. */
export const testTables: ConfigSection = {
  file: MANIFEST,
  restore(submitted, trusted) {
    const theirs = readToml(submitted);
    const ours = readToml(trusted);
    if (submitted === "" || trusted === "") return submitted;
    // Our parser may refuse a file that Cargo's accepts, and then nothing in it can be vouched for.
    if (Object.keys(theirs).length === 0) return trusted;
    const result = structuredClone(theirs);
    const take = (...path: string[]) => put(result, path, structuredClone(valueAt(ours, ...path)));
    for (const key of OURS) take(key);
    for (const platform of Object.keys({ ...tableAt(ours, "target"), ...tableAt(theirs, "target") }))
      take("target", platform, "dev-dependencies");
    take("package", "autotests");
    take("lib", "harness");
    for (const name of Object.keys(tableAt(ours, "workspace", "dependencies")))
      if (!valueAt(theirs, "workspace", "dependencies", name) || TEST_LIBRARY.test(name))
        take("workspace", "dependencies", name);
    for (const path of listsOf(result)) {
      for (const [name, entry] of Object.entries(tableAt(result, ...path))) {
        // The real fix may have raised the number of a package of its own, which a submission need not.
        const isTaken = hashData([entry]) !== hashData([valueAt(theirs, ...path, name)]);
        if (isTaken && valueAt(entry, "path")) delete (entry as ConfigTable).version;
      }
    }
    // The hidden tests may use a crate that the real fix took on, and that this one does without.
    for (const [name, entry] of Object.entries(tableAt(ours, "dependencies"))) {
      const isPlain = ["path", "workspace", "optional"].every((key) => !valueAt(entry, key));
      if (isPlain && !valueAt(theirs, "dependencies", name) && !valueAt(ours, "dev-dependencies", name))
        put(result, ["dev-dependencies", name], entry);
    }
    for (const name of Object.keys(tableAt(ours, "features")))
      if (!valueAt(theirs, "features", name) && !valueAt(theirs, "dependencies", name))
        put(result, ["features", name], []);
    return hashData(result) === hashData(theirs) ? submitted : `${stringify(result)}\n`;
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
