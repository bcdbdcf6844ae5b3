import { LimitReached } from "../models/meter.ts";
import { CallFailure } from "../models/relay/failure.ts";
import type { AgentResult, ReplyContext } from "./agent.ts";

const TICK_MS = 100;

/**
 * Runs an agent in our own process, and turns a limit that it reaches into its ending. As with a command, its clock
 * stops while the machine sleeps and while a call waits for a provider.
 */
export async function withinLimits(
  { limits, meter, signal }: ReplyContext,
  work: (signal: AbortSignal, secondsLeft: () => number) => Promise<AgentResult>,
): Promise<AgentResult> {
  const timer = new AbortController();
  let leftMs = limits.seconds * 1000;
  const secondsLeft = () => leftMs / 1000 - meter.replayedSeconds;
  const clock = setInterval(() => {
    if (!meter.isWaiting) leftMs -= TICK_MS;
    if (secondsLeft() < 0) timer.abort(new LimitReached({ how: "time-limit", detail: "The agent ran out of time." }));
  }, TICK_MS);
  try {
    return await work(AbortSignal.any([signal, timer.signal]), () => Math.max(0, secondsLeft()));
  } catch (error) {
    if (error instanceof LimitReached) return { ending: error.ending, reply: "" };
    const ending = error instanceof CallFailure && error.ending;
    if (ending) return { ending, reply: "" };
    throw error;
  } finally {
    clearInterval(clock);
  }
}
