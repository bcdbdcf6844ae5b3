/** The text of a call's first message from the user. */
export function promptOf({ body }) {
  const { content } = body.messages.find(({ role }) => role === "user");
  return typeof content === "string" ? content : content.map(({ text }) => text).join("");
}

/** What stands in a prompt under tags of that name. */
export function quotedIn(prompt, label) {
  return [...prompt.matchAll(new RegExp(`<(${label}-[0-9a-f]{8})>\\n([\\s\\S]*?)\\n</\\1>`, "g"))].map(
    ([, , text]) => text,
  );
}

/** Which question a call asks, by the fields of the answer that it wants. */
export function questionOf(call) {
  const fields = Object.keys(call.body.response_format?.json_schema?.schema.properties ?? {});
  if (fields.includes("matches")) return fields.includes("points") ? "judge" : "match";
  return { points: "split", reasoning: "check", effort: "structured" }[fields[0]] ?? fields[0] ?? "text";
}

export const answering = (value) => ({ text: JSON.stringify(value) });

/** A judge for which a point is a phrase in double brackets, and matches each known problem that holds that phrase. */
export function judging(call) {
  const prompt = promptOf(call);
  const phrases = [...(quotedIn(prompt, "review")[0] ?? "").matchAll(/\[\[(.+?)\]\]/g)].map(([, phrase]) => phrase);
  const split = {
    points: phrases.map((description) => ({ description, type: "F.2", severity: 6 })),
    approves: phrases.length === 0,
  };
  const matchesOf = (points) =>
    quotedIn(prompt, "problem").map((problem, index) => ({
      problem: index + 1,
      reason: "",
      point: points.findIndex((point) => problem.includes(point)) + 1 || null,
    }));
  const answers = {
    split: { ...split, points: split.points.map((point) => ({ ...point, place: null, rated: null })), noise: [] },
    check: { reasoning: "As scripted.", isTrue: quotedIn(prompt, "point").some((point) => point.includes("truly")) },
    match: { matches: matchesOf(quotedIn(prompt, "point")) },
    judge: { ...split, matches: matchesOf(phrases) },
    rating: { rating: 4 },
    causes: {
      causes: quotedIn(prompt, "point").map((_, index) => ({ point: index + 1, cause: "true-but-not-in-key" })),
    },
  };
  const answer = answers[questionOf(call)];
  return answer && answering(answer);
}

/** A reviewer that gives these findings, each `[path, line, text]`, in whatever form it is asked for. */
export function reviewing(call, findings) {
  if (questionOf(call) === "structured") {
    const issues = findings.map(([path, line, content]) => ({
      path,
      header: "Bug",
      content,
      startLine: line,
      endLine: line,
    }));
    return answering({ effort: 2, hasTests: false, issues, securityConcern: null });
  }
  const review = {
    approve: findings.length === 0,
    findings: findings.map(([path, line, text]) => ({ path, startLine: line, endLine: line, text })),
  };
  return { text: `My review:\n\`\`\`json\n${JSON.stringify(review)}\n\`\`\`` };
}
