import { useEffect, useState } from "preact/hooks";

/** All that says what is shown. It lives after the `#`, so a link works in a file too. */
export type PageRoute = Partial<
  Record<
    "screen" | "benchmark" | "judge" | "filter" | "search" | "page" | "task" | "run" | "attempt" | "mode" | "seed",
    string
  >
>;

const current = (): PageRoute => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function hrefOf(route: PageRoute): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

/** Changes the route without adding to the browser's history, as for each letter of a search. */
export function updateRoute(change: PageRoute): void {
  location.replace(hrefOf({ ...current(), ...change }));
}

export function useRoute(): PageRoute {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
