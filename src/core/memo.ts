/** Gives the value kept under `key`, making it on first use. With promises, callers share one piece of work. */
export function memo<Key, Value>(values: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!values.has(key)) values.set(key, make());
  return values.get(key) as Value;
}
