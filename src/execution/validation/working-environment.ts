import { fromFolder, pathsIn } from "../../common/folders.ts";
import type { Environment } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import { buildsOf, environmentOf, isFailedInstall } from "./environment-search.ts";
import type { ValidationTools } from "./inspect-change.ts";
import type { TestedChange } from "./tested-changes.ts";

/** An environment to explore in: the first that installs for the change's code. No test has shown that it works. */
export async function workingEnvironment(
  candidate: TestedChange,
  { repository, testbed }: ValidationTools,
): Promise<Environment | Fault> {
  const { change, base, date, paths, settings } = candidate;
  const fixed = await repository.tree(change);
  const before = await repository.tree(base);
  const wanted = settings.environment.ecosystem;
  for (const path of paths) {
    const ecosystem = testbed.ecosystems.find(({ name, extensions }) =>
      wanted ? name === wanted : extensions.test(path),
    );
    const home = await ecosystem?.homeOf(fixed, path);
    if (!ecosystem || !home) continue;
    const { root } = home;
    const tree = fixed.within(root);
    const folders = [fromFolder(root, home.folder)];
    const request = { tree, base: before.within(root), folders, date, settings: settings.environment };
    const [build = null] = await buildsOf(ecosystem, request, pathsIn(root, paths));
    let firstFault: Fault | undefined;
    for (const plan of await ecosystem.plans(request)) {
      try {
        return environmentOf(candidate, {
          recipe: await testbed.install(ecosystem, plan, { commit: change, base, root }),
          build,
        });
      } catch (error) {
        if (!isFailedInstall(error)) throw error;
        firstFault ??= error;
      }
    }
    if (firstFault) return firstFault;
  }
  return new Fault("no-runner", "The changed files belong to no project that can be installed.");
}
