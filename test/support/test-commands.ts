import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { TEST_COMMANDS } from "../../src/execution/runners/launch.ts";

/** The result of the work, and how many test files each of its test commands ran. */
export async function withTestCommands(work) {
  const commands = [];
  const note = ({ files }) => commands.push(files);
  subscribe(TEST_COMMANDS, note);
  const result = await work().finally(() => unsubscribe(TEST_COMMANDS, note));
  return { result, commands };
}
