import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { leavePlace } from "./place.ts";

type MatrixField = "judge" | "filter" | "search" | "first" | "second";

/** All that says what is shown. It lives after the `#`, so a link works in a file too. */
export type PageRoute = Partial<
  Record<"screen" | "benchmark" | MatrixField | "page" | "task" | "run" | "attempt" | "mode" | "seed", string>
>;

const current = (): PageRoute => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function hrefOf(route: PageRoute): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

/** The part of a route that chooses the matrix's rows and columns. It goes along to an attempt, and back. */
export function matrixChoice({ judge = "", filter = "", search = "", first = "", second = "" }: PageRoute): PageRoute {
  return { judge, filter, search, first, second };
}

/** Changes the route without adding to the browser's history, as for each letter of a search. */
export function updateRoute(change: PageRoute): void {
  history.replaceState(history.state, "", hrefOf({ ...current(), ...change }));
  dispatchEvent(new Event("routechange"));
}

/** Like `updateRoute`, but it does nothing if the user has gone elsewhere since `route` was shown. */
export function updateRouteFrom(route: PageRoute, change: PageRoute): void {
  if (hrefOf(route) === hrefOf(current())) updateRoute(change);
}

/** Writes what a screen chose by default into the route, so that new data cannot make it choose another. */
export function usePinned(route: PageRoute, chosen: PageRoute | undefined): void {
  useLayoutEffect(() => {
    if (chosen && hrefOf({ ...route, ...chosen }) !== hrefOf(route)) updateRouteFrom(route, chosen);
  });
}

export function useRoute(): PageRoute {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    const move = () => {
      leavePlace();
      follow();
    };
    addEventListener("hashchange", move);
    addEventListener("routechange", follow);
    follow();
    return () => {
      removeEventListener("hashchange", move);
      removeEventListener("routechange", follow);
    };
  }, []);
  return route;
}
