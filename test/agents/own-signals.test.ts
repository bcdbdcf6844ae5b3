import { expect, test } from "vitest";
import { checkForKill } from "../../src/agents/hosting/kills.ts";

const check = (line, code, killedBy, output) => () =>
  checkForKill({ code, killedBy, output, stopped: null, seconds: 1 }, ["/bin/sh", "-c", line], undefined);

test.each([
  ["git status --no-such-flag 2>/dev/null", 129, "SIGHUP", ""],
  ["./check.sh", 129, "SIGHUP", "error: unknown option\nusage: git status [<options>]"],
  ["timeout -s KILL 1 sleep 5", 137, "SIGKILL", ""],
  ["timeout --preserve-status 1 sleep 5", 143, "SIGTERM", ""],
  ["sleep 9 & kill $!; wait $!", 143, "SIGTERM", ""],
])("an attempt is not paid for again because `%s` exits with %i", (...command) => {
  expect(check(...command)).not.toThrow();
});

test.each([
  ["./check.sh", 129, "SIGHUP", ""],
  ["git gc", 137, "SIGKILL", ""],
  ["timeout 60 npm test", 137, "SIGKILL", ""],
])("`%s` with the status %i may have been killed from outside", (...command) => {
  expect(check(...command)).toThrow("which repotrial did not send");
});
