import { useEffect, useLayoutEffect, useReducer, useState } from "preact/hooks";
import { memo } from "../src/common/memo.ts";
import { get, isLive } from "./source.ts";

export interface Loaded<Value> {
  value?: Value | undefined;
  error?: string | undefined;
}

/** Loads what `key` names, and again at each `revision`. Meanwhile the last value for that key stays. */
export function useLoaded<Value>(key: string, load: () => Promise<Value>, revision = ""): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value> & { key?: string }>({});
  useEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setState({ key, value }),
      (error: Error) =>
        isWanted &&
        setState((last) => ({ key, error: error.message, value: last.key === key ? last.value : undefined })),
    );
    return () => {
      isWanted = false;
    };
  }, [key, revision]);
  return state.key === key ? state : {};
}

const POLL_MS = 1000;

let pauses = 0;

/** While `isPaused`, the page follows only what its own user writes to the store. */
export function usePause(isPaused: boolean): void {
  useLayoutEffect(() => {
    if (!isPaused) return undefined;
    pauses++;
    return () => pauses--;
  }, [isPaused]);
}

export type Connection = "live" | "paused" | "lost";

/** `revision` changes with the store. */
export function useRevision(): { revision: string; connection: Connection } {
  const [revision, setRevision] = useState("");
  const [connection, setConnection] = useState<Connection>("live");
  useEffect(() => {
    if (!isLive) return undefined;
    let isAsking = false;
    const ask = async (isOwnWrite: boolean) => {
      if (isAsking && !isOwnWrite) return;
      isAsking = true;
      const answer = await get<string>("revision").catch(() => undefined);
      isAsking = false;
      if (answer === undefined) return setConnection("lost");
      setConnection(pauses > 0 ? "paused" : "live");
      if (pauses === 0 || isOwnWrite) setRevision(answer);
    };
    const timer = setInterval(() => ask(false), POLL_MS);
    const afterWrite = () => ask(true);
    addEventListener("written", afterWrite);
    return () => {
      clearInterval(timer);
      removeEventListener("written", afterWrite);
    };
  }, []);
  return { revision, connection };
}

const remembered = new Map<string, string>();

function stored(name: string): string {
  try {
    return localStorage.getItem(name) ?? "";
  } catch {
    return "";
  }
}

/** A text that is kept in the browser's local storage, where that is allowed. */
export function useRemembered(name: string): [string, (value: string) => void] {
  const [, redraw] = useReducer<number, void>((times) => times + 1, 0);
  const remember = (next: string) => {
    remembered.set(name, next);
    redraw();
    try {
      if (next) localStorage.setItem(name, next);
      else localStorage.removeItem(name);
    } catch {
      // It then holds until the page is closed.
    }
  };
  return [memo(remembered, name, () => stored(name)), remember];
}

/** What a person has typed and not yet saved. It outlasts its form, and a reload. An empty draft is `{}`. */
export function useDraft<Draft extends object>(
  ...about: string[]
): [Partial<Draft>, (change: { [Field in keyof Draft]?: Draft[Field] | undefined }) => void] {
  const name = `repotrial-draft ${JSON.stringify(about)}`;
  const [text, remember] = useRemembered(name);
  const change = (fields: object) => {
    const next = JSON.stringify({ ...JSON.parse(remembered.get(name) || "{}"), ...fields });
    remember(next === "{}" ? "" : next);
  };
  return [JSON.parse(text || "{}"), change];
}
