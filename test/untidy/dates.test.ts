import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { parseSince, parseUntil } from "../../src/context/parse-dates.ts";
import { Instance } from "../../src/formats/swr-bench/instance.ts";
import { pullIn } from "../../src/formats/swr-bench/timeline.ts";
import { lines, rowWith } from "../support/swe-bench.ts";
import { firstTask, pullWith } from "./saved.ts";

beforeAll(() => {
  vi.stubEnv("TZ", "Pacific/Auckland");
  expect(new Date(2024, 0, 5).toISOString()).toBe("2024-01-04T11:00:00.000Z");
});
afterAll(() => vi.unstubAllEnvs());

const DAY = "2024-01-05T00:00:00Z";
const TEN = "2024-01-05T10:00:00Z";
const SPELLINGS = [
  ...["2024-01-05", " 2024/1/5 ", "2024.01.05", "20240105", "Jan 5, 2024", "5 January 2024", "05-Jan-2024"].map(
    (written) => [written, DAY],
  ),
  ...[
    "2024-01-05 10:00:00",
    "2024-01-05T10:00",
    "2024/01/05 10:00:00.000000",
    "2024-01-05 10:00:00 UTC",
    "2024-01-05 15:30:00+05:30",
    "2024-01-05 11:00:00 +0100",
    "2024-01-04 23:00:00-11",
    "2024-01-05 10:00 AM",
    "2024-01-05 10:00:00,000",
    "Jan. 5, 2024 12:00:00 GMT+02:00",
    "Friday, January 5, 2024 10am",
    "Fri, 05 Jan 2024 10:00:00 GMT",
    "Fri Jan 5 11:00:00 2024 +0100",
    "/Date(1704448800000)/",
    "1704448800",
    1704448800,
    1704448800000,
    1704448800000000,
    1704448800000000000,
  ].map((written) => [written, TEN]),
  ["2024-01-05 12:00 am", DAY],
];

test.each(SPELLINGS)("%j is %s in a flag and in every row, whatever the machine's zone", async (written, moment) => {
  expect(parseSince(`${written}`)).toBe(Date.parse(moment));
  for (const row of [rowWith, pullWith])
    expect((await firstTask(lines(row({ created_at: written })))).date).toBe(moment);
  const events = [
    { type: "comment", created_at: written },
    { type: "commit", date: written },
    { type: "review", created_at: null },
  ];
  expect(pullIn(Instance.parse(pullWith({ pr_timeline: events })), [])).toMatchObject({
    comments: [{ at: moment }],
    commits: [{ at: moment }],
    reviews: [],
  });
});

test.each([
  ...["01/05/2024", "1.5.24", "01-05-2024 10:00"].map((written) => [written, "is not a date with the year first"]),
  ...[
    "2023-02-29",
    "2024-13",
    "2024-01-05 25:00",
    "2024-01-05 13:00 pm",
    "2024-01-05 10:00 CST",
    "2024-01-05 10:00+99",
    "Mon, 05 Jan 2024",
    "10:00",
    "5 Janvier 2024",
    "202401051000",
    "20240105100000",
    "yesterday",
    45296,
  ].map((written) => [written, "is not a date."]),
])("%j is refused, with its place", async (written, why) => {
  expect(() => parseUntil(`${written}`)).toThrow(`"${written}" ${why}`);
  for (const row of [rowWith, pullWith])
    await expect(firstTask(`\n${lines(row({ created_at: written }))}`)).rejects.toThrow(
      `line 2: created_at: "${written}" ${why}`,
    );
});

test.each([undefined, null, "", "NaT"])("a SWE-bench row may have %j for its date", async (created_at) =>
  expect((await firstTask(lines(rowWith({ created_at })))).date).toBe("1970-01-01T00:00:00Z"),
);

test.each([
  ["2024", "2025-01-01T00:00:00.000Z"],
  ["March 2024", "2024-04-01T00:00:00.000Z"],
  ["Sept 2024", "2024-10-01T00:00:00.000Z"],
  ["2023/12", "2024-01-01T00:00:00.000Z"],
  ["20240229", "2024-03-01T00:00:00.000Z"],
  ["Feb 28, 2023", "2023-03-01T00:00:00.000Z"],
  ["2024-01-05 10:00:00", "2024-01-05T10:00:00.001Z"],
])("until %s ends before %s", (written, end) => expect(new Date(parseUntil(written)).toISOString()).toBe(end));

test("any moment comes back from the ways in which programs print it", () => {
  const seconds = fc.integer({ min: Date.UTC(1980) / 1000, max: Date.UTC(2200) / 1000 });
  fc.assert(
    fc.property(seconds, (second) => {
      const date = new Date(second * 1000);
      const swedish = date.toLocaleString("sv-SE", { timeZone: "UTC" });
      const english = date.toLocaleString("en-US", { timeZone: "UTC", dateStyle: "medium", timeStyle: "medium" });
      for (const written of [date.toISOString(), date.toUTCString(), swedish, english, `${second}`, `${second}000`])
        expect([written, parseSince(written)]).toEqual([written, date.getTime()]);
    }),
  );
});
