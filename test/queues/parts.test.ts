import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { diskFull, UserError } from "../../src/domain/errors.ts";
import { Ledger } from "../../src/models/ledger.ts";
import { parseQueueAddress } from "../../src/pipeline/queues/remote/address.ts";
import { answerCalls, handler } from "../../src/pipeline/queues/remote/calls.ts";
import { Coordinator } from "../../src/pipeline/queues/remote/coordinator.ts";
import { errorToData } from "../../src/pipeline/queues/remote/protocol.ts";

const callerOf = (worker) => ({ session: `session of ${worker}`, worker });
const [a, b, c] = ["a", "b", "c"].map(callerOf);
const callOf = (number, oldest, given) => ({
  name: "take",
  data: JSON.stringify({ caller: a, number, oldest, given }),
});

describe("a worker's calls", () => {
  test("are each handled once and in order, however often and however late they come again", async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(fc.array(fc.nat()), { maxLength: 30 }), async (repeatsAfterEach) => {
        const handled = [];
        const answer = answerCalls({ take: handler(z.number(), (given) => handled.push(given)) });
        for (const [number, repeats] of repeatsAfterEach.entries()) {
          const first = await answer(callOf(number, number, number));
          for (const earlier of repeats.map((any) => any % (number + 1)))
            await answer(callOf(earlier, earlier, earlier));
          expect(await answer(callOf(number, number, number))).toBe(first);
        }
        expect(handled).toEqual([...repeatsAfterEach.keys()]);
      }),
    );
  });

  test("are answered in plain ASCII", async () => {
    const text = "\0\n😀\ud800é";
    const answered = await answerCalls({ take: (given) => given })(callOf(0, 0, text));
    expect(answered).not.toMatch(/[^ -~]/);
    expect(JSON.parse(answered)).toEqual({ answer: text });
  });

  test("stop the command where the coordinator's own disk is full, so that no other worker is paid in vain", async () => {
    const stops = [];
    const take = () => Promise.reject(diskFull());
    await answerCalls({ take }, (error) => stops.push(error.code))(callOf(0, 0, null));
    expect(stops).toEqual(["disk-full"]);
  });
});

describe("the coordinator", () => {
  const SILENCE_SECONDS = 3;
  const OFFER_AGAIN = true;

  function withJob(workers) {
    const coordinator = new Coordinator({}, SILENCE_SECONDS, () => {});
    const budget = new Ledger(10);
    const job = { name: "job", result: z.string(), isDoubtful: (result) => result === "doubtful" };
    const add = (id) => coordinator.add(id, { job, input: "same", channel: { budget } });
    const wait = (seconds) => {
      for (let second = 0; second < seconds; second++) coordinator.tick(workers);
    };
    wait(1);
    return { ...coordinator.handlers, coordinator, budget, add, wait, result: add("1") };
  }

  test("lets no second worker start a job while the first is heard of, and takes one result", async () => {
    const { start, heartbeat, finish, wait, result } = withJob(["a", "b"]);
    expect(start("1", a)).toMatchObject({ input: "same" });
    wait(SILENCE_SECONDS);
    expect(heartbeat([], a)).toBe(true);
    wait(SILENCE_SECONDS);
    expect(start("1", b)).toBe(OFFER_AGAIN);
    wait(1);
    expect(start("1", b)).toMatchObject({ input: "same" });
    expect(heartbeat([], a)).toBe(false);
    finish({ id: "1", result: "late" }, a);
    finish({ id: "1", result: "second" }, b);
    expect(await result).toBe("second");
    expect(start("1", b)).not.toBe(OFFER_AGAIN);
  });

  test("frees what a lost worker had reserved, and gives up a job that loses three", async () => {
    const { start, hold, wait, budget, result } = withJob(["a", "b", "c"]);
    for (const caller of [a, b, c]) {
      start("1", caller);
      expect(await hold({ id: "1", ceiling: 9 }, caller)).toBeTypeOf("string");
      wait(SILENCE_SECONDS + 1);
    }
    await expect(result).rejects.toMatchObject({ code: "worker-lost" });
    expect(budget.spent).toBe(0);
  });

  test("tries a job that failed somewhere else, if there is such a place", async () => {
    const { coordinator, start, finish, add, result } = withJob(["a", "b"]);
    start("1", a);
    finish({ id: "1", error: errorToData(new Error("It broke.")) }, a);
    await expect(result).rejects.toThrow("It broke.");
    add("2");
    expect(start("2", a)).toBe(OFFER_AGAIN);
    coordinator.tick(["a"]);
    expect(start("2", a)).toMatchObject({ input: "same" });
  });

  test("asks one more worker about a doubtful result, and no third", async () => {
    const { start, finish, result } = withJob(["a", "b", "c"]);
    start("1", a);
    expect(finish({ id: "1", result: "doubtful" }, a)).toBe(OFFER_AGAIN);
    expect(start("1", a)).toBe(OFFER_AGAIN);
    start("1", b);
    expect(finish({ id: "1", result: "doubtful" }, b)).not.toBe(OFFER_AGAIN);
    expect(await result).toBe("doubtful");
  });

  test("does not wait for ever for a worker that is listed and takes nothing", async () => {
    const { start, finish, wait, result } = withJob(["a", "asleep"]);
    start("1", a);
    finish({ id: "1", result: "doubtful" }, a);
    wait(SILENCE_SECONDS + 1);
    expect(start("1", a)).toMatchObject({ input: "same" });
    finish({ id: "1", result: "doubtful" }, a);
    expect(await result).toBe("doubtful");
  });

  test("counts a cost beside an unreadable event, and one that comes after its job has ended", () => {
    const { start, heartbeat, finish, budget } = withJob(["a"]);
    start("1", a);
    heartbeat(
      [
        { id: "1", event: { type: "unknown" } },
        { id: "1", cost: 1 },
      ],
      a,
    );
    finish({ id: "1", result: "done" }, a);
    heartbeat([{ id: "1", cost: 2 }], b);
    expect(budget.spent).toBe(3);
  });

  test("stops only once every worker has refused", () => {
    const { coordinator, start, finish } = withJob(["a", "b"]);
    const error = errorToData(new UserError("no-key", "There is no key.", "Export one."));
    for (const caller of [a, b]) {
      expect(coordinator.stopper.signal.aborted).toBe(false);
      start("1", caller);
      finish({ id: "1", error }, caller);
      start("1", caller);
    }
    expect(coordinator.stopper.signal.reason).toMatchObject({ name: "UserError", code: "no-key" });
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
