/** Remembers where the reader was in each entry of the browser's history, so that Back returns there. */

interface Place {
  top: number;
  /** How far each box with `data-scrolls` was scrolled. */
  boxes: { left: number; top: number }[];
  /** The titles of the sections that were unfolded. */
  unfolded: Set<string>;
  /** Several links can lead to one address, so `index` says which had the focus. */
  link: { href: string; index: number } | undefined;
}

const places = new Map<string, Place>();
let entry = nameEntry();
let hasMoved = false;
let shownScreen: string | undefined;
let restoring = new AbortController();

/** Returns the name of the history's current entry. */
function nameEntry(name: string = history.state?.entry ?? `${Math.random()}`): string {
  history.replaceState({ entry: name }, "");
  // The browser would scroll before the screen is drawn. It can still do so after a reload.
  history.scrollRestoration = "manual";
  return name;
}

addEventListener("pagehide", () => {
  history.scrollRestoration = "auto";
});

addEventListener("click", ({ target }) => {
  const link = (target as Element).closest("a");
  if (!link) return;
  // Safari gives a clicked link no focus, and a link to the current address wipes the entry's name.
  link.focus({ preventScroll: true });
  nameEntry(entry);
});

const scrollBoxes = () => [...document.querySelectorAll("[data-scrolls]")];
const sections = () => [...document.querySelectorAll<HTMLDetailsElement>("main > details")];
const titleOf = (section: Element) => section.querySelector("summary")?.textContent ?? "";
const linksTo = (href: string) => [...document.querySelectorAll("a")].filter((link) => link.href === href);

/** Call it when the address has changed, and the earlier screen is still drawn. */
export function leavePlace(): void {
  restoring.abort();
  const focused = document.activeElement;
  const isLink = focused instanceof HTMLAnchorElement;
  const unfolded = sections().filter(({ open }) => open);
  places.set(entry, {
    top: scrollY,
    boxes: scrollBoxes().map((box) => ({ left: box.scrollLeft, top: box.scrollTop })),
    unfolded: new Set(unfolded.map(titleOf)),
    link: isLink ? { href: focused.href, index: linksTo(focused.href).indexOf(focused) } : undefined,
  });
  entry = nameEntry();
  hasMoved = true;
}

/** Call it when a route is drawn. A screen that is new to the history starts at its top. */
export function arriveAt(screen: string, main: HTMLElement): void {
  const isOtherScreen = shownScreen !== undefined && shownScreen !== screen;
  const place = hasMoved ? places.get(entry) : undefined;
  shownScreen = screen;
  hasMoved = false;
  if (isOtherScreen) main.focus({ preventScroll: true });
  if (place) keepRestoring(place, main);
  else if (isOtherScreen) scrollTo(0, 0);
}

/** Parts of a screen are loaded late, so this goes on until the place is reached or the reader moves. */
function keepRestoring(place: Place, main: HTMLElement): void {
  restoring = new AbortController();
  const { signal } = restoring;
  const stop = () => restoring.abort();
  const attempt = () => restore(place) && stop();
  const observer = new MutationObserver(attempt);
  observer.observe(main, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, stop, { signal, passive: true });
  attempt();
}

/** Tells whether all of the place was there. */
function restore({ top, boxes, unfolded, link }: Place): boolean {
  for (const section of sections()) section.open = unfolded.has(titleOf(section));
  const drawn = scrollBoxes();
  for (const [index, box] of drawn.entries()) box.scrollTo(boxes[index]);
  scrollTo(0, top);
  const focused = link && linksTo(link.href)[link.index];
  focused?.focus({ preventScroll: true });
  const isDrawn = drawn.length >= boxes.length && sections().filter(({ open }) => open).length >= unfolded.size;
  return isDrawn && !document.querySelector("[aria-busy]") && Math.abs(scrollY - top) < 1 && Boolean(focused || !link);
}
