import { expect, test } from "vitest";
import { scriptedBench } from "../test/support/bench.ts";
import { LEVEL, suite } from "../test/support/needs.ts";
import { valkey, worker } from "../test/support/queue-servers.ts";
import { useOf } from "./measure.ts";

const WAIT_SECONDS = 20;
const EACH = 4;

suite("workers", ["valkey"], () => {
  const open = scriptedBench();

  /** Attempts a minute, by the whole command. */
  async function throughput(count) {
    using it = await open(() => ({}));
    await using server = await valkey();
    const workers = await Promise.all(Array.from({ length: count }, () => worker(server.url)));
    const args = ["run", "fix", "--agent", `cmd:sleep ${WAIT_SECONDS}`, "--attempts", `${EACH * count}`, ...LEVEL];
    const { seconds, cpu } = await useOf(it.cwd, [...args, "--queue", server.url]);
    console.log(`the coordinator of ${count}: ${cpu.toFixed(1)} s of processor time in ${seconds.toFixed(0)} s`);
    await Promise.all(workers.map((one) => one[Symbol.asyncDispose]()));
    expect(workers.reduce((sum, one) => sum + one.did("attempt"), 0)).toBe(EACH * count);
    return (60 * EACH * count) / seconds;
  }

  test(`with agents that wait ${WAIT_SECONDS} s`, async () => {
    const one = await throughput(1);
    const eight = await throughput(8);
    console.log(`attempts a minute: ${one.toFixed(2)} on 1, ${eight.toFixed(2)} on 8, ${(eight / one).toFixed(2)}×`);
  });
});
