/** Gives the value kept under `key`, making it on first use. With promises, callers share one piece of work. */
export function memo<Key, Value>(
  values: { has(key: Key): boolean; get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  if (!values.has(key)) values.set(key, make());
  return values.get(key) as Value;
}

/** The items under each key, in their order. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) memo(groups, keyOf(item), () => []).push(item);
  return groups;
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
