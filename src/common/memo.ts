/** Returns the value stored under `key`, and creates it on first use. With promises, callers share one piece of work. */
export function memo<Key, Value>(
  values: { has(key: Key): boolean; get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  if (!values.has(key)) values.set(key, make());
  return values.get(key) as Value;
}

/** Like `memo`, but work that failed is tried again by the next caller. */
export function memoUnlessFailed<Key, Value>(
  values: Map<Key, Promise<Value>>,
  key: Key,
  make: () => Promise<Value>,
): Promise<Value> {
  return memo(values, key, () =>
    make().catch((error: unknown) => {
      values.delete(key);
      throw error;
    }),
  );
}
