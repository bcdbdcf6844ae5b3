import { resolve } from "node:path";
import { hashBytes } from "../../common/hash.ts";
import type { Context } from "../../context/context.ts";
import type { Origin } from "../../domain/benchmark.ts";
import { locate, URL_LIKE } from "../../repository/locate.ts";
import { expandHome } from "../../system/host-paths.ts";
import { withoutUserInfo } from "../../system/redact.ts";

/** Whether two names are the same, or one is the last part of the other. */
export function isCalled(a: string, b: string): boolean {
  const one = `/${a.toLowerCase()}`;
  const other = `/${b.toLowerCase()}`;
  return one.endsWith(other) || other.endsWith(one);
}

/** By the name in lower case. A path is checked now, and a URL when it is first needed. */
export async function placesOf({ cache }: Context, repositories: Record<string, string>): Promise<Map<string, string>> {
  const places = new Map<string, string>();
  for (const [name, place] of Object.entries(repositories)) {
    const path = resolve(expandHome(place));
    places.set(
      name.toLowerCase(),
      URL_LIKE.test(place) ? withoutUserInfo(place) : (await locate(path, cache)).location,
    );
  }
  return places;
}

export function placeOf(name: string, places: Map<string, string>): string | undefined {
  return places.get(name.toLowerCase()) ?? [...places].find(([one]) => isCalled(one, name))?.[1];
}

const idOf = (name: string) => hashBytes(name.toLowerCase()).slice(0, 40);

/** Its id comes from its name, since its first commit is not known without a clone. */
export function originOf(name: string, location: string | undefined, places: Map<string, string>): Origin {
  const usual = /^[\w-]+\/[\w.-]+$/.test(name) ? `https://github.com/${name}` : "";
  return { id: idOf(name), name, location: placeOf(name, places) ?? location ?? usual };
}

export function isImported({ id, name }: Origin): boolean {
  return id === idOf(name);
}
