import { FIX } from "./bench.ts";
import { AGENTS } from "./needs.ts";

/** A path on which the programs that were installed for the tests come first. */
export const AGENT_PATH = `${AGENTS}:${process.env.PATH}`;

export const ANSWER = "The sum is mended.";

/** How each program's shell tool is called. */
const SHELLS = {
  Bash: (command) => ({ command }),
  bash: (command) => ({ command, description: "Mend it" }),
  exec_command: (cmd) => ({ cmd }),
  exec: (cmd) => `text((await tools.exec_command(${JSON.stringify({ cmd })})).output)`,
  run_shell_command: (command) => ({ command }),
  terminal: (command) => ({ command, security_risk: "LOW" }),
};
const EDIT_BLOCK = [
  "src/add.js",
  "```",
  "<<<<<<< SEARCH",
  "exports.add = (a, b) => a - b;",
  "=======",
  "exports.add = (a, b) => a + b;",
  ">>>>>>> REPLACE",
  "```",
];

/** Has any agent program run `command` and then give the answer. Aider has no tools, and is led to make the same edit. */
export function solving(call, command = `${FIX}; echo mended`) {
  const name = call.tools.find((tool) => tool in SHELLS);
  if (name && call.results === 0) return { text: "I will mend it.", tool: { name, input: SHELLS[name](command) } };
  const end = /COMPLETE_TASK_AND_\w+/.exec(call.text);
  if (end) return { text: ANSWER, tool: { name, input: { command: `echo ${end}` } } };
  if (name || !call.text.includes("SEARCH/REPLACE")) return { text: ANSWER };
  return { text: call.text.includes("a - b") ? `${EDIT_BLOCK.join("\n")}\n${ANSWER}` : "Please show me src/add.js" };
}
