import type { Tree } from "../../../repository/trees/tree.ts";
import { listAt, readJson, readToml, tableAt, textAt, textsAt, valueAt } from "../../project-files/config-files.ts";
import { normalName } from "./requirement.ts";

/** A lock file's versions as constraints. They pin whatever is installed, and install nothing themselves. */
export async function lockedVersions(tree: Tree): Promise<string[]> {
  const file = ["uv.lock", "poetry.lock", "pdm.lock"].find((name) => tree.has(name));
  if (!file) {
    const lock = readJson(await tree.text("Pipfile.lock"));
    return Object.entries({ ...tableAt(lock, "develop"), ...tableAt(lock, "default") }).flatMap(([name, entry]) => {
      const version = textAt(entry, "version");
      return version ? [`${name}${version}`] : [];
    });
  }
  const packages = listAt(readToml(await tree.text(file)), "package").filter(
    (entry) =>
      !valueAt(entry, "source") || textAt(entry, "source", "registry") || textAt(entry, "source", "type") === "legacy",
  );
  const nameOf = (entry: unknown) => normalName(textAt(entry, "name") ?? "");
  return packages.flatMap((entry) => {
    const pin = `${nameOf(entry)}==${textAt(entry, "version")}`;
    if (packages.every((other) => other === entry || nameOf(other) !== nameOf(entry))) return [pin];
    // The lock has a version for each of several Pythons. Without markers to tell them apart, the date decides.
    const markers = [...textsAt(entry, "resolution-markers"), ...textsAt(entry, "markers")];
    return markers.length > 0 ? [`${pin} ; ${markers.map((marker) => `(${marker})`).join(" or ")}`] : [];
  });
}
