import { answering, promptOf, quotedIn } from "./review-model.ts";

/** A screen's answer, in which the named findings fail for these reasons. */
export function opinion(failing = {}) {
  const findings = ["clear", "fair", "solvable", "tested", "unspoiled"].map((name) => [
    name,
    { reason: failing[name] ?? "Fine.", holds: !failing[name] },
  ]);
  return { ...Object.fromEntries(findings), difficulty: "under-1-hour" };
}

/** A model that only adds a sentence to every brief, and passes every task. `script` answers the calls that offer tools. */
export const passingScreens = (script) => (call) => {
  if (call.tools.length > 0) return script(call);
  const prompt = promptOf({ body: { messages: call.body.messages ?? call.body.input } });
  if (prompt.includes('"unspoiled"')) return answering(opinion());
  return answering({ report: `Callers must get the value that they expect. ${quotedIn(prompt, "brief")[0]}` });
};
