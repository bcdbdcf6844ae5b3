import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseQueueAddress } from "../../src/pipeline/queues/remote/address.ts";
import { assign } from "../../src/pipeline/queues/remote/assign.ts";
import { Link } from "../../src/pipeline/queues/remote/link.ts";

const settle = () => new Promise((done) => setImmediate(done));

function pair() {
  const wire = [];
  const got = [[], []];
  const ends = [0, 1].map((side) => {
    const link = new Link({ link: "l", from: `${side}` }, async (letter) => void wire.push(letter));
    link.onMessage = (message) => got[side].push(message);
    return link;
  });
  return { wire, got, ends, deliver: (letter) => ends[1 - Number(letter.from)].receive(letter) };
}

describe("a link", () => {
  test("gives each message once and in order, whatever is lost, doubled or swapped", async () => {
    const step = fc.tuple(fc.constantFrom("send", "send", "deliver", "double", "lose", "wipe", "beat"), fc.nat());
    await fc.assert(
      fc.asyncProperty(fc.array(step, { maxLength: 60, size: "max" }), async (steps) => {
        const { wire, got, ends, deliver } = pair();
        const sent = [[], []];
        for (const [at, [what, number]] of steps.entries()) {
          const [side, place] = [number % 2, number % (wire.length || 1)];
          if (what === "send") ends[side].send(sent[side].at(sent[side].push(at) - 1));
          else if (what === "beat") ends[side].beat();
          else if (what === "wipe") wire.length = 0;
          else if (wire[place]) {
            const [letter] = what === "double" ? [wire[place]] : wire.splice(place, 1);
            if (what !== "lose") deliver(letter);
          }
          await settle();
        }
        for (let round = 0; round < 4; round++) {
          for (const end of ends) end.beat();
          await settle();
          for (const letter of wire.splice(0)) deliver(letter);
        }
        expect(got).toEqual(sent.toReversed());
      }),
    );
  });

  test("cuts a long message into letters of plain ASCII", async () => {
    const { wire, got, ends, deliver } = pair();
    const text = "\0\n😀\ud800é".repeat(100_000);
    ends[0].send(text);
    await settle();
    expect(wire.length).toBeGreaterThan(2);
    for (const letter of wire.splice(0).reverse()) {
      expect(letter.pieces.join("")).not.toMatch(/[^\n -~]/);
      deliver(letter);
    }
    expect(got[1]).toEqual([text]);
  });
});

describe("the choice of a worker", () => {
  const job = (name, wants, more = {}) => ({ name, wants, failedOn: new Set(), passed: 0, ...more });
  const seat = (address, holds, busy = 0) => ({ address, slots: 1, busy, holds: new Set(holds) });
  const chosen = (jobs, seats) => assign(jobs, seats)?.map((one) => one.name ?? one.address);

  test("follows the environments that each holds", () => {
    const jobs = [job("first", ["x"]), job("second", ["y"]), job("third", ["z"])];
    expect(chosen(jobs, [seat("a", []), seat("b", ["x"])])).toEqual(["first", "b"]);
    expect(chosen(jobs, [seat("a", ["z"]), seat("b", ["x"], 1)])).toEqual(["third", "a"]);
    expect(chosen(jobs, [seat("a", []), seat("b", ["x"], 1)])).toEqual(["second", "a"]);
  });

  test("leaves no worker idle, and no job behind for ever", () => {
    expect(chosen([job("only", ["x"])], [seat("a", []), seat("b", ["x"], 1)])).toEqual(["only", "a"]);
    expect(chosen([job("old", ["x"], { passed: 2 }), job("new", ["y"])], [seat("a", ["y"])])).toEqual(["old", "a"]);
  });

  test("tries a job that failed somewhere else, if there is such a place", () => {
    const failed = [job("again", ["x"], { failedOn: new Set(["a"]) })];
    expect(chosen(failed, [seat("a", ["x"]), seat("b", [], 1)])).toBeUndefined();
    expect(chosen(failed, [seat("a", ["x"]), seat("b", [])])).toEqual(["again", "b"]);
    expect(chosen(failed, [seat("a", ["x"])])).toEqual(["again", "a"]);
  });
});

test("a queue's address is shown without its password", () => {
  expect(parseQueueAddress("valkeys://:hunter2@queue.test:6380/1")).toEqual({
    protocol: "redis",
    url: "rediss://:hunter2@queue.test:6380/1",
    shown: "valkeys://queue.test:6380/1",
  });
  expect(parseQueueAddress("postgresql://me@queue.test/jobs?password=hunter2").shown).not.toContain("hunter2");
  for (const wrong of ["queue.test:6379", "https://:hunter2@queue.test", "redis://:hunter2/@queue.test", "redis://"])
    expect(() => parseQueueAddress(wrong)).toThrow(/^The queue's address is not a URL of [\w, ]+\.$/);
});
