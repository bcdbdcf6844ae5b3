import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { hostname } from "node:os";
import { memo } from "../../../common/memo.ts";
import { waitAtMost } from "../../../common/waiting.ts";
import type { QueueAddress } from "./address.ts";
import { connect } from "./connect.ts";
import { JOB_QUEUE, JobTicket, STOP_MS } from "./protocol.ts";
import { Session, type SessionOptions } from "./session.ts";

/** Does the jobs of any number of coordinators until the signal, and then hands back those that are under way. Tells how many it did. */
export async function serveJobs(options: SessionOptions & { queue: QueueAddress; slots: number }): Promise<number> {
  const { queue, slots, signal } = options;
  using server = await connect(queue);
  // PostgreSQL cuts the name of a connection at 63 characters.
  const name = `${hostname().replace(/\W/g, "_").slice(0, 28)}-${process.pid}-${randomUUID().slice(0, 8)}`;
  const sessions = new Map<string, Session>();
  const counts = { done: 0 };
  const startSession = (ticket: JobTicket) => {
    const session = new Session(server.queue(ticket.callQueue), ticket, name, counts, options);
    // It stays for a moment, so that the jobs which a dead coordinator left are dropped without a wait for each.
    void session.ended.then(() => setTimeout(() => sessions.delete(ticket.callQueue), 2000).unref());
    return session;
  };
  const takeJob = async ({ id = "", data }: { id?: string | undefined; data: unknown }) => {
    const { data: ticket } = JobTicket.safeParse(data);
    const isToRetry =
      signal.aborted || (ticket && (await memo(sessions, ticket.callQueue, () => startSession(ticket)).run(id)));
    if (isToRetry) throw new Error("The job is left to another worker.");
  };
  const worker = server.worker(JOB_QUEUE, takeJob, { name, concurrency: slots });
  await worker.waitUntilReady();
  options.progress({ type: "note", text: `${name} takes jobs from ${queue.shown}, ${slots} at once.` });
  if (!signal.aborted) await once(signal, "abort");
  await waitAtMost(STOP_MS, worker.close());
  await Promise.all([...sessions.values()].map((session) => session.close()));
  return counts.done;
}
