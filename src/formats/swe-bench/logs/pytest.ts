import { type Parser, type Statuses, wordsOf } from "./parser.ts";

const STATUS = "(FAILED|PASSED|SKIPPED|ERROR|XFAIL)";
const STARTS = new RegExp(`^${STATUS}`);
const ENDS = new RegExp(`${STATUS}$`);

/** `SKIPPED [3] file:line` counts tests and names none. `PASSED [100%]` stays, since two instances list it as a test. */
const isCount = (status: string, id: string) => status === "SKIPPED" && /^\[\p{Nd}+\]$/u.test(id);

/** Reads the summary of `pytest -rA`. An id ends at its first space. */
function summary(rename = (id: string) => id): Parser {
  return (log) => {
    const statuses: Statuses = new Map();
    for (const line of log.split("\n").filter((one) => STARTS.test(one))) {
      const [status = "", id] = wordsOf(line.startsWith("FAILED") ? line.replaceAll(" - ", " ") : line);
      if (id && !isCount(status, id)) statuses.set(rename(id), status);
    }
    return statuses;
  };
}

export const pytest = summary();

/** A parameter that is a path keeps only its last part, and what follows the parameter is lost. */
export const pytestOptions = summary((id) => {
  const open = id.indexOf("[");
  const close = id.lastIndexOf("]");
  if (open < 0 || close < open) return id;
  const option = id.slice(open + 1, close);
  const isPath = /^\/(?!\/)/.test(option) && !option.includes("*");
  return `${id.slice(0, open)}[${isPath ? option.slice(option.lastIndexOf("/")) : option}]`;
});

export const matplotlib: Parser = (log, instanceId) =>
  pytest(log.replaceAll("MouseButton.LEFT", "1").replaceAll("MouseButton.RIGHT", "3"), instanceId);

/** Keeps ids whole, and also reads the verbose lines of old versions, which end in the status. */
export const pytestV2: Parser = (log) => {
  const statuses: Statuses = new Map();
  for (const coloured of log.split("\n")) {
    // biome-ignore lint/suspicious/noControlCharactersInRegex: those are what it removes.
    const line = coloured.replace(/\[\p{Nd}+m/gu, "").replace(/[\x01-\x1f]/g, "");
    if (STARTS.test(line)) {
      const [status = "", ...id] = wordsOf(line.startsWith("FAILED") ? (line.split(" - ", 1)[0] as string) : line);
      if (id[0] && !isCount(status, id[0])) statuses.set(id.join(" "), status);
    } else if (ENDS.test(line)) {
      const words = wordsOf(line);
      if (words.length > 1) statuses.set(words.slice(0, -1).join(" "), words.at(-1) as string);
    }
  }
  return statuses;
};

export const seaborn: Parser = (log) => {
  const statuses: Statuses = new Map();
  for (const line of log.split("\n")) {
    const [first, second] = wordsOf(line);
    if (!first || !second) continue;
    if (line.startsWith("FAILED")) statuses.set(second, "FAILED");
    else if (line.includes(" PASSED ")) {
      if (second === "PASSED") statuses.set(first, "PASSED");
    } else if (line.startsWith("PASSED")) statuses.set(second, "PASSED");
  }
  return statuses;
};
