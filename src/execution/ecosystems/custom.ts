import { join } from "node:path";
import { z } from "zod";
import type { Ecosystem, InstallSite } from "./ecosystem.ts";

const Details = z.object({ install: z.string().nullable() });

/** For any other project: the settings say how to install, into `$REPOTRIAL_ENV`, and how to test. */
export const customEcosystem: Ecosystem = {
  name: "custom",
  extensions: /(?!)/,
  sections: [],
  homeOf: async () => undefined,
  async plans({ tree, settings }) {
    // We cannot know which files the command reads, so any change at the top of the tree makes a new plan.
    const inputs = settings.install
      ? tree.paths.filter((path) => !path.includes("/")).map((path) => tree.id(path) ?? "")
      : [];
    return [{ toolchain: "system", details: { install: settings.install ?? null, inputs } }];
  },
  async resolve({ details }, site) {
    await install(details, site);
    return { packages: [], details };
  },
  async replay({ details }, _lock, site) {
    await install(details, site);
    return { packages: [] };
  },
  admits: async () => true,
  builds: async () => [null],
  async attach(_recipe, _folder, box) {
    const folder = box.inside("env");
    return { path: [join(folder, "bin")], variables: { REPOTRIAL_ENV: folder }, mounts: [], hidden: [] };
  },
};

async function install(details: unknown, { checkout, target, installer }: InstallSite): Promise<void> {
  const { install } = Details.parse(details);
  if (install) await installer.runLine(install, { cwd: checkout, env: { REPOTRIAL_ENV: target } });
}
