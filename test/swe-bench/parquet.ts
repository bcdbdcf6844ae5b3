const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >>> 7)]);

// Thrift's compact protocol. A value is its type's code and its bytes.
const i32 = (n) => [5, varint(2 * n)];
const i64 = (n) => [6, varint(2 * n)];
const text = (value) => [8, [...varint(Buffer.byteLength(value)), ...Buffer.from(value)]];
const list = (items) => [9, [0xf0 | items[0][0], ...varint(items.length), ...items.flatMap(([, bytes]) => bytes)]];
const struct = (fields) => [
  12,
  [...Object.entries(fields).flatMap(([id, [type, bytes]]) => [type, ...varint(2 * id), ...bytes]), 0],
];

const lengthOf = ({ length }) => [0, 8, 16, 24].map((shift) => (length >>> shift) & 255);
const MAGIC = [...Buffer.from("PAR1")];
const BYTE_ARRAY = i32(6);
const ZERO = i32(0);
const RLE = i32(3);

/** A Parquet file of rows whose cells are all text: one plain, uncompressed page for each column. */
export function parquetOf(rows) {
  const names = Object.keys(rows[0]);
  const file = [...MAGIC];
  const columns = names.map((name) => {
    const values = rows.map((row) => Buffer.from(row[name])).flatMap((cell) => [...lengthOf(cell), ...cell]);
    const page = struct({ 1: i32(rows.length), 2: ZERO, 3: RLE, 4: RLE });
    const [, header] = struct({ 1: ZERO, 2: i32(values.length), 3: i32(values.length), 5: page });
    const start = i64(file.length);
    const size = i64(header.length + values.length);
    file.push(...header, ...values);
    const about = { 1: BYTE_ARRAY, 2: list([ZERO]), 3: list([text(name)]), 4: ZERO, 5: i64(rows.length) };
    return struct({ 2: start, 3: struct({ ...about, 6: size, 7: size, 9: start }) });
  });
  const schema = [
    struct({ 4: text("schema"), 5: i32(names.length) }),
    ...names.map((name) => struct({ 1: BYTE_ARRAY, 3: ZERO, 4: text(name), 6: ZERO })),
  ];
  const group = struct({ 1: list(columns), 2: i64(file.length - MAGIC.length), 3: i64(rows.length) });
  const [, footer] = struct({ 1: i32(1), 2: list(schema), 3: i64(rows.length), 4: list([group]) });
  return Buffer.from([...file, ...footer, ...lengthOf(footer), ...MAGIC]);
}
