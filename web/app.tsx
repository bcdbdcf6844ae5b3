import type { FunctionComponent } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Page } from "../src/report/page.ts";
import { type Connection, useLoaded, useRemembered, useRevision } from "./hooks.ts";
import { missingTarget, NotFound } from "./parts/not-found.tsx";
import { arriveAt } from "./place.ts";
import { hrefOf, matrixChoice, type PageRoute, usePinned, useRoute } from "./route.ts";
import { AttemptScreen } from "./screens/attempt.tsx";
import { Curate } from "./screens/curate.tsx";
import { Matrix } from "./screens/matrix.tsx";
import { Overview, Summary } from "./screens/summary.tsx";
import type { View } from "./screens/view.ts";
import { isLive, loadPage } from "./source.ts";

const SCREENS = new Map<string, FunctionComponent<View>>([
  ["", Summary],
  ["matrix", Matrix],
  ["attempt", AttemptScreen],
]);
if (isLive) SCREENS.set("curate", Curate);

const CONNECTIONS: Record<Connection, string> = {
  live: "● Live",
  paused: "◐ Paused",
  lost: "○ The server is gone",
};

export function App() {
  const route = useRoute();
  const { revision, connection } = useRevision();
  const { value: page, error } = useLoaded("page", loadPage, revision);
  const [person, setPerson] = useRemembered("repotrial-person");
  const main = useRef<HTMLElement>(null);
  const benchmarks = page?.report.benchmarks ?? [];
  const isOverview = benchmarks.length > 1 && !route.benchmark && !route.screen;
  const benchmark = route.benchmark ? benchmarks.find(({ name }) => name === route.benchmark) : benchmarks[0];
  usePinned(route, benchmark && route.screen ? { benchmark: benchmark.name } : undefined);
  useLayoutEffect(() => {
    const screen = [route.screen, isOverview || benchmark?.name, route.screen === "attempt" && route.task];
    if (main.current) arriveAt(screen.join(), main.current);
  }, [route, page === undefined]);
  if (!page) return <p class="notice">{error ?? "Loading…"}</p>;

  const view: View | undefined = benchmark && { page, benchmark, route, revision, person, setPerson };
  document.title = `${isOverview || !benchmark ? "" : `${benchmark.name} · `}repotrial report`;
  const content = () => {
    const missing = missingTarget(page, route);
    if (missing) return <NotFound {...missing} />;
    if (isOverview || !view) return <Overview page={page} />;
    const Screen = SCREENS.get(route.screen ?? "");
    if (!Screen) return <NotFound what={`screen "${route.screen}"`} back={{ benchmark: view.benchmark.name }} />;
    return <Screen key={view.benchmark.name} {...view} />;
  };
  return (
    <>
      <Header page={page} route={route} benchmark={isOverview ? undefined : benchmark?.name} connection={connection} />
      <main ref={main} tabIndex={-1}>
        {error && connection !== "lost" && (
          <p class="notice" role="alert">
            {error}
          </p>
        )}
        {content()}
      </main>
      <footer>
        Made by repotrial on {page.madeAt.slice(0, 10)}.
        {page.leftOut.length > 0 && ` The ${page.leftOut.join(" and the ")} are left out of this file.`}
      </footer>
    </>
  );
}

function Header({
  page,
  route,
  benchmark,
  connection,
}: {
  page: Page;
  route: PageRoute;
  benchmark: string | undefined;
  connection: Connection;
}) {
  const { benchmarks } = page.report;
  const screen = route.screen === "attempt" ? "matrix" : (route.screen ?? "");
  const screens: [name: string, label: string][] = [
    ["", "Summary"],
    ["matrix", "Matrix"],
  ];
  if (isLive) screens.push(["curate", "Curate"]);
  const routeTo = (name: string, benchmark: string) => ({
    screen: name,
    benchmark,
    ...(name === "matrix" && route.screen === "attempt" && matrixChoice(route)),
  });
  const link = (target: PageRoute, label: string, isCurrent: boolean) => (
    <a key={label} href={hrefOf(target)} aria-current={isCurrent ? "page" : undefined}>
      {label}
    </a>
  );
  return (
    <header>
      <strong class="brand">repotrial</strong>
      {benchmarks.length > 1 && (
        <nav aria-label="Benchmarks">
          {link({}, "All", benchmark === undefined)}
          {benchmarks.map(({ name }) => link({ screen, benchmark: name }, name, name === benchmark))}
        </nav>
      )}
      {benchmark !== undefined && (
        <nav aria-label="Screens">
          {screens.map(([name, label]) => link(routeTo(name, benchmark), label, name === screen))}
        </nav>
      )}
      <span class="spacer" />
      {isLive && (
        <span class="status" role="status">
          {CONNECTIONS[connection]}
        </span>
      )}
      <Theme />
    </header>
  );
}

function Theme() {
  const [theme, setTheme] = useRemembered("repotrial-theme");
  document.documentElement.style.colorScheme = theme;
  return (
    <select aria-label="Colours" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="">Auto</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
