import { z } from "zod";
import { didYouMean } from "../common/suggest.ts";

type Shape = z.core.JSONSchema.JSONSchema;

/** The first thing wrong with settings: where it is, what it is, and a guess at what was meant, if there is one. */
export function settingsIssue(schema: z.ZodType, { issues }: z.ZodError) {
  const issue = issues[0] as z.core.$ZodIssue;
  if (issue.code !== "unrecognized_keys") {
    const { message } = (issue.code === "invalid_key" && issue.issues[0]) || issue;
    return { path: issue.path, problem: `${issue.path.join(".") || "the settings"}: ${message}`, guess: "" };
  }
  const [key = ""] = issue.keys;
  const whole = z.toJSONSchema(schema, { io: "input" });
  const parent = issue.path.reduce<Shape>((shape, step) => {
    const inner = shape.properties?.[String(step)] ?? shape.items ?? shape.additionalProperties;
    return typeof inner === "object" ? (inner as Shape) : {};
  }, whole);
  const elsewhere = namesIn(whole).find((name) => name.split(".").at(-1) === key);
  const guess =
    didYouMean(key, Object.keys(parent.properties ?? {})) || (elsewhere ? `Did you mean "${elsewhere}"? ` : "");
  const path = [...issue.path, key];
  return { path, problem: `there is no setting "${path.join(".")}".`, guess };
}

function namesIn({ properties = {} }: Shape): string[] {
  return Object.entries(properties).flatMap(([name, inner]) => [
    name,
    ...namesIn(inner as Shape).map((rest) => `${name}.${rest}`),
  ]);
}
