import { once } from "node:events";
import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { Fault, UserError } from "../../src/domain/errors.ts";
import { Ledger } from "../../src/models/ledger.ts";
import { Dispatcher } from "../../src/pipeline/dispatcher.ts";
import { embeddedQueue } from "../../src/pipeline/queues/embedded-queue.ts";
import { parseQueueAddress } from "../../src/pipeline/queues/remote/address.ts";
import { RemoteQueue } from "../../src/pipeline/queues/remote/remote-queue.ts";
import { serveJobs } from "../../src/pipeline/queues/remote/serve-jobs.ts";
import { Store } from "../../src/store/store.ts";
import { suite } from "../support/needs.ts";
import { until } from "../support/product.ts";
import { postgres, valkey } from "../support/queue-servers.ts";
import { folder } from "../support/repo.ts";

const SLOTS = 8;
const contextOf = (blobs, signal) => ({ blobs, signal });
const note = (text) => ({ type: "note", text, at: "2025-01-01T00:00:00.000Z" });

/** A dispatcher on a queue of eight slots, for a job that does `handle`. With a server, they are those of four workers. */
function open(server, handle, budget = new Ledger()) {
  const job = { name: "job", input: z.unknown(), result: z.unknown(), handle };
  const store = new Store(folder());
  const stopper = new AbortController();
  const workers = new AbortController();
  const progress = () => {};
  const shared = server && { queue: parseQueueAddress(server.url), version: "1", silenceSeconds: 60, progress };
  const serving = Array.from({ length: server ? 4 : 0 }, () =>
    serveJobs({
      ...shared,
      jobs: [job],
      slots: SLOTS / 4,
      signal: workers.signal,
      open: async (_terms, { blobs }, signal) => ({ queue: embeddedQueue(contextOf(blobs, signal), SLOTS) }),
    }),
  );
  const terms = { isolation: "process", hasImages: false, origins: [], mounts: [], settings: {} };
  const queue = server
    ? new RemoteQueue({
        ...shared,
        terms,
        blobs: store.blobs,
        packFolder: folder(),
        signal: stopper.signal,
      })
    : embeddedQueue(contextOf(store.blobs, stopper.signal), SLOTS);
  const dispatcher = new Dispatcher(store, queue, stopper, budget, progress);
  const run = async (input, options) => (await dispatcher.run(job, input, options)).result;
  return {
    store,
    stopper,
    queue,
    run,
    async all(count, options) {
      const results = [];
      await dispatcher.each([...Array(count).keys()], async (one) => (results[one] = await run({ one }, options)));
      return results;
    },
    async [Symbol.asyncDispose]() {
      await queue[Symbol.asyncDispose]();
      workers.abort();
      await Promise.all(serving);
      store.close();
    },
  };
}

for (const [title, needs, startServer] of [
  ["the embedded queue", [], undefined],
  ["BullMQ on Valkey", ["valkey"], valkey],
  ["BullMQ on PostgreSQL", ["postgres"], postgres],
]) {
  suite(title, needs, () => {
    let server: Awaited<ReturnType<typeof valkey>>;
    beforeAll(async () => {
      server = await startServer?.();
    });
    afterAll(() => server?.[Symbol.asyncDispose]());

    test("carries any text, blobs and events both ways, and does a stored job no more", async () => {
      const text = "\0 é 😀 \ud800 '\\\n";
      const bytes = Buffer.alloc(3_000_000, Buffer.from([0, 255, 10]));
      let starts = 0;
      await using it = open(server, async (input, { blobs }, line) => {
        starts++;
        for (let at = 0; at < 500; at++) line.emit(note(`${at}`));
        return {
          text: input.text,
          blob: await blobs.put((await blobs.get(input.blob)).subarray(1)),
          fresh: line.fresh,
        };
      });
      const input = { text, blob: await it.store.blobs.put(bytes) };
      const events = [];
      const result = await it.run(input, {
        fresh: { salt: "round", keys: new Set() },
        follow: () => (event) => events.push(event.text),
      });
      expect(result).toMatchObject({ text, fresh: "round" });
      expect((await it.store.blobs.get(result.blob)).equals(bytes.subarray(1))).toBe(true);
      expect(events).toEqual([...Array(500).keys()].map(String));
      expect([await it.run(input), starts]).toEqual([result, 1]);
    });

    test("keeps the sorts of failure apart, and tries a fault twice", async () => {
      const starts = { fault: 0, defect: 0, once: 0, mistake: 0 };
      await using it = open(server, async ({ sort }) => {
        starts[sort]++;
        if (sort === "mistake") throw new UserError("typo", "A typo.", "Mend it.");
        if (sort === "defect") throw new TypeError("A defect.");
        if (sort === "once" && starts.once > 1) return "done";
        throw new Fault("broken", "It broke.", { log: "the log" });
      });
      await expect(it.run({ sort: "fault" })).rejects.toMatchObject({
        name: "Fault",
        code: "broken",
        log: "the log",
        fatal: false,
      });
      await expect(it.run({ sort: "defect" })).rejects.toMatchObject({ name: "Fault", code: "internal-error" });
      expect(await it.run({ sort: "once" })).toBe("done");
      expect(starts).toMatchObject({ fault: 2, defect: 2, once: 2 });
      await expect(it.run({ sort: "mistake" })).rejects.toMatchObject({
        name: "UserError",
        message: "A typo.",
        next: "Mend it.",
      });
    });

    test("fills every slot and no more, under one budget", async () => {
      let active = 0;
      let most = 0;
      const budget = new Ledger(40);
      const spend = async (_input, _context, line) => {
        most = Math.max(most, ++active);
        await until(() => most >= SLOTS);
        let calls = 0;
        for (let hold = await line.budget.admit(); hold; hold = await line.budget.admit()) {
          expect(await line.budget.reserve(Number.POSITIVE_INFINITY)).toBeUndefined();
          hold.settle(1);
          calls++;
        }
        active--;
        return calls;
      };
      await using it = open(server, spend, budget);
      const calls = (await it.all(30)).reduce((sum, one) => sum + one);
      expect([most, budget.spent]).toEqual([SLOTS, calls]);
      expect(calls).toBeGreaterThanOrEqual(40);
      expect(calls).toBeLessThan(40 + SLOTS);
    });

    test("ends its jobs when it is stopped, keeps no result of theirs, and counts what they spent", async () => {
      let hasStarted = false;
      const budget = new Ledger();
      const wait = async (_input, { signal }, line) => {
        hasStarted = true;
        await once(signal, "abort");
        line.budget.charge(2);
        return "cut short";
      };
      await using it = open(server, wait, budget);
      const running = it.run({});
      await until(() => hasStarted);
      it.stopper.abort(new Error("Stop."));
      await expect(running).rejects.toThrow("Stop.");
      await it.queue[Symbol.asyncDispose]();
      expect([it.store.sql.rows("SELECT * FROM results"), budget.spent]).toEqual([[], 2]);
    });

    if (!startServer) return;
    test("loses no job, event or cost when the server is killed, and starts none again", async () => {
      let starts = 0;
      let isDown = false;
      const budget = new Ledger();
      const events = [];
      const work = async ({ one }, _context, line) => {
        starts++;
        await until(() => isDown);
        line.emit(note(`${one}`));
        line.budget.charge(1);
        return one;
      };
      await using it = open(server, work, budget);
      const results = it.all(20, { follow: () => (event) => events.push(Number(event.text)) });
      await until(() => starts === SLOTS);
      await server.kill();
      isDown = true;
      await server.start();
      expect(await results).toEqual([...Array(20).keys()]);
      expect([starts, budget.spent, events.sort((a, b) => a - b)]).toEqual([20, 20, await results]);
    });
  });
}
