import { count, dollars } from "../../common/words.ts";
import { modelName } from "../../domain/model.ts";
import { sumCalls, type Usage } from "../../domain/usage.ts";
import type { Costs } from "../costs.ts";
import type { RunReport } from "../document.ts";

const CAVEATS: Record<Usage["basis"], string | undefined> = {
  metered: undefined,
  estimated: "Some calls came without token counts, which are estimated from their length.",
  reported: "The token counts are the program's own.",
  subscription: "It ran on a subscription: the token counts are the program's own, and the cost is their list price.",
};

/** A tilde marks an amount that is not what was billed, to the cent. */
export function costText(cost: number | null, { usage }: Costs): string {
  if (cost === null) return usage.length > 0 ? "unknown" : "-";
  return (usage.some(({ basis }) => basis !== "metered") ? "~" : "") + dollars(cost);
}

export function usageText(costs: Costs): string {
  const { input, cacheRead, output, reasoning } = costs.tokens;
  const part = (number: number, what: string) => (number > 0 ? ` (${number.toLocaleString("en-US")} ${what})` : "");
  const calls = count(sumCalls(costs.usage), "call");
  const tokens = `${count(input, "token")} in${part(cacheRead, "cached")}, ${output.toLocaleString("en-US")} out${part(reasoning, "reasoning")}`;
  return `${calls}, ${tokens}, cost ${costText(costs.cost, costs)}.`;
}

/** What a run's calls to its models came to. */
export function costRemarks(run: RunReport): string[] {
  const { scaffold, version, model, usage, cost, spent } = run;
  if (!model) return [];
  const models = usage.length > 0 ? [...new Set(usage.map((entry) => entry.model))] : [modelName(model)];
  const lost = (spent ?? 0) - (cost ?? 0);
  const agent = (scaffold === "model" ? "One call" : scaffold) + (version ? ` (version ${version})` : "");
  const used = usage.length > 0 ? `: ${usageText(run)}` : ".";
  const remarks = [`${agent} with ${models.join(" and ")}${used}`];
  if (lost > 1e-6) remarks.push(`About ${dollars(lost)} went on calls and attempts that are not in this score.`);
  return remarks;
}

/** Why a run's cost is not simply what was billed. */
export function costCaveats({ model, usage }: RunReport): string[] {
  if (!model) return [];
  const unpriced = new Set(usage.flatMap((entry) => (entry.cost === null && entry.calls > 0 ? [entry.model] : [])));
  const caveats = [...new Set(usage.flatMap(({ basis }) => CAVEATS[basis] ?? []))];
  if (unpriced.size > 0)
    caveats.push(`No price is known for ${[...unpriced].join(", ")}. Set one under \`prices\` in repotrial.yaml.`);
  return caveats;
}
