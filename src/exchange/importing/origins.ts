import { resolve } from "node:path";
import type { Context } from "../../context/context.ts";
import { importedOriginId, type Origin } from "../../domain/benchmark.ts";
import { locate, URL_LIKE } from "../../repository/locate.ts";
import { expandHome } from "../../system/host-paths.ts";
import { withoutUserInfo } from "../../system/redact.ts";

/** Whether two names are the same, or one is the last part of the other. */
export function isSameRepository(a: string, b: string): boolean {
  const first = `/${a.toLowerCase()}`;
  const second = `/${b.toLowerCase()}`;
  return first.endsWith(second) || second.endsWith(first);
}

/** The locations of `--repo`, by the repository's name in lower case. A path is checked now, and a URL when it is first needed. */
export async function checkLocations(
  { cache }: Context,
  repositories: Record<string, string>,
): Promise<Map<string, string>> {
  const locations = new Map<string, string>();
  for (const [name, given] of Object.entries(repositories)) {
    const location = URL_LIKE.test(given)
      ? withoutUserInfo(given)
      : (await locate(resolve(expandHome(given)), cache)).location;
    locations.set(name.toLowerCase(), location);
  }
  return locations;
}

export function locationOf(name: string, locations: Map<string, string>): string | undefined {
  return locations.get(name.toLowerCase()) ?? [...locations].find(([other]) => isSameRepository(other, name))?.[1];
}

/** The user's location comes first, then the dataset's, then GitHub. */
export function originOf(name: string, location: string | undefined, locations: Map<string, string>): Origin {
  const onGitHub = /^[\w-]+\/[\w.-]+$/.test(name) ? `https://github.com/${name}` : "";
  return { id: importedOriginId(name), name, location: locationOf(name, locations) ?? location ?? onGitHub };
}
