import type { Tools } from "../../kinds/kind.ts";
import { Meter } from "../../models/meter.ts";
import { Secrets } from "../../system/secrets.ts";
import type { JobChannel, JobContext } from "./job.ts";

/** A kind's tools for one job, and the meter that counts its calls to models. */
export async function meteredTools(
  place: Parameters<JobContext["tools"]>[0],
  context: JobContext,
  { budget, emit, fresh }: JobChannel,
): Promise<{ tools: Tools; meter: Meter }> {
  const meter = new Meter(budget, (event) => emit({ ...event, at: new Date().toISOString() }));
  const use = { meter, fresh, secrets: new Secrets(), signal: context.signal };
  const model: Tools["model"] = (spec, sample = 1) => context.models.open(spec, { ...use, sample });
  const report = (text: string) => emit({ type: "activity", text });
  report("working");
  return { tools: { ...(await context.tools(place, report)), model }, meter };
}
