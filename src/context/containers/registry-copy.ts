import { statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { CERTIFICATE_VARIABLES } from "../../execution/containers/layout.ts";
import { ALL_REGISTRIES } from "../../execution/installs/registries.ts";
import { inHome } from "../../execution/installs/registry-settings.ts";
import { COMPILERS, INSTALL_ENV_VARIABLE, UserSettings } from "../../execution/installs/user-settings.ts";
import { isWithin, systemPaths } from "../../execution/sandboxes/host-view.ts";
import { entriesOf } from "../../system/host-paths.ts";

/** These lead to the host's own certificates and sockets. */
const HOST_ONLY = [...CERTIFICATE_VARIABLES, "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND"];

/** The most that any install gets of the user's settings. In the container, each step is then granted its part. */
export async function readRegistrySettings(workTree: string | undefined) {
  const settings = new UserSettings(workTree ? { path: workTree, root: "" } : undefined);
  const { variables, files, mounts } = await settings.grant(ALL_REGISTRIES, ALL_REGISTRIES, "all");
  const portable = Object.entries(variables).filter(([name]) => !COMPILERS.test(name) && !HOST_ONLY.includes(name));
  const system = systemPaths("/");
  const isOwnPath = (path: string) =>
    statSync(path, { throwIfNoEntry: false })?.isFile() ||
    !system.some((folder) => isWithin(path, folder) || isWithin(folder, path));
  return {
    variables: { ...Object.fromEntries(portable), [INSTALL_ENV_VARIABLE]: process.env[INSTALL_ENV_VARIABLE] ?? "" },
    files,
    /** What the settings name, such as a certificate, and the files in which a checkout keeps its own. */
    paths: [...mounts.filter((path) => isOwnPath(path) && !isWithin(inHome(""), path)), ...settingsFilesIn(workTree)],
  };
}

function settingsFilesIn(workTree: string | undefined): string[] {
  const isSettingsFile = (name: string) =>
    ALL_REGISTRIES.some(
      ({ localFiles = {}, projectFiles, manifests }) =>
        Object.hasOwn(localFiles, name) || projectFiles?.test(name) || manifests?.test(name),
    );
  return workTree ? entriesOf(workTree).filter((path) => isSettingsFile(basename(path))) : [];
}

/** In the container: puts each file where a user would keep it. */
export async function writeRegistrySettings(files: Record<string, string>): Promise<void> {
  const places = ALL_REGISTRIES.flatMap((registry) => registry.files());
  for (const [name, text] of Object.entries(files).filter(([, text]) => text)) {
    const path = places.find(({ to }) => to === name)?.from.findLast(Boolean) ?? inHome(name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { mode: 0o600 });
  }
}
