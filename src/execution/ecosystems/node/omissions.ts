import type { Tree } from "../../../repository/trees/tree.ts";
import { causeOfFailedInstall } from "../../installs/install-causes.ts";
import { lastCommandIn } from "../../installs/install-log.ts";
import type { InstallPlan } from "../ecosystem.ts";
import { isAddressIn, omitting } from "../remedies.ts";
import { NodePlan } from "./install.ts";
import { lockedNeeds } from "./lock-files.ts";
import { declaredDependencies } from "./manifest.ts";
import { packagesOf } from "./releases.ts";
import { membersOf } from "./workspaces.ts";

/** A URL, or a repository as in `github:owner/name` and `owner/name`. */
const OWN_ADDRESS = /^(https?:|git|ssh:|bitbucket:|[\w-]+\/[\w.-]+(#|$))/;

/**
 * Leaves out a dependency that cannot be fetched: one of the project's own, or any in npm's lock. A package that only
 * fails to build needs no plan of its own, since every install also tries without scripts.
 */
export async function withoutFailed(failed: InstallPlan, log: string, tree: Tree): Promise<InstallPlan | undefined> {
  const { command, manager } = NodePlan.parse(failed.details);
  if (command) return undefined;
  const packages = await packagesOf(tree, await membersOf(tree));
  const needs = [
    ...packages.flatMap(({ manifest }) => Object.entries(declaredDependencies(manifest))),
    ...lockedNeeds(await tree.text(manager.lockFile)),
  ];

  // A registry that is down is no reason to do without one of its packages, so only addresses count in an outage.
  const unpublished = causeOfFailedInstall(log, "node")?.dependency;
  const errors = lastCommandIn(log).replace(/^npm warn .*/gim, "");
  const lost = needs.filter(
    ([name, spec]) => name === unpublished || (OWN_ADDRESS.test(`${spec}`) && isAddressIn(errors, `${spec}`)),
  );
  return omitting(
    failed,
    lost.map(([name]) => name),
  );
}
