import { useEffect, useState } from "preact/hooks";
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

/** Changes with the store. `isLost` says that the server does not answer. */
export function useRevision(): { revision: string; isLost: boolean } {
  const [revision, setRevision] = useState("");
  const [isLost, setLost] = useState(false);
  useEffect(() => {
    if (!isLive) return undefined;
    let isAsking = false;
    const ask = async () => {
      if (isAsking) return;
      isAsking = true;
      const answer = await get<string>("revision").catch(() => undefined);
      isAsking = false;
      setLost(answer === undefined);
      if (answer !== undefined) setRevision(answer);
    };
    const timer = setInterval(ask, POLL_MS);
    addEventListener("written", ask);
    return () => {
      clearInterval(timer);
      removeEventListener("written", ask);
    };
  }, []);
  return { revision, isLost };
}

/** A text that is kept in the browser's local storage, where that is allowed. */
export function useRemembered(name: string): [string, (value: string) => void] {
  const [value, setValue] = useState(() => {
    try {
      return localStorage.getItem(name) ?? "";
    } catch {
      return "";
    }
  });
  const remember = (next: string) => {
    setValue(next);
    try {
      localStorage.setItem(name, next);
    } catch {
      // It then holds until the page is closed.
    }
  };
  return [value, remember];
}
