import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { shellWord, shortened, some } from "../common/words.ts";
import { Fault, UserError } from "../domain/errors.ts";
import { modelName } from "../domain/model.ts";
import type { Scaffold } from "./agent.ts";
import { ownProgramsOf, programsOf } from "./hosting/command-programs.ts";
import { apiVariables, connect } from "./hosting/connect.ts";
import { endingOf } from "./hosting/ending-of.ts";
import { gitTrace } from "./hosting/git-trace.ts";
import { exposureWarnings, givenFootprint, givenVariables, HostInputs, specifyGiven } from "./hosting/given.ts";
import { OutputLines } from "./hosting/output-lines.ts";
import { startFailureOf } from "./hosting/start-failure.ts";

const Options = HostInputs.extend({ line: z.string() });

/** `cmd:SHELL LINE`: runs in the workspace, with the brief on standard input. With a model, it gets the gateway. */
export const commandScaffold: Scaffold = {
  name: "cmd",

  async specify(request) {
    const line = request.argument;
    if (line.trim() === "")
      throw new UserError("unknown-agent", "The agent `cmd:` has no command.", "Write cmd:SHELL LINE.");
    return { options: { line, ...(await specifyGiven(request, { line })) } };
  },

  footprint({ options }) {
    const given = Options.parse(options);
    return givenFootprint(given, ownProgramsOf(given.line));
  },

  create(spec) {
    const { line, ...given } = Options.parse(spec.options);
    return {
      async run(brief, context) {
        const { workspace, limits, emit, meter, secrets } = context;
        const programs = programsOf(line);
        const stray = programs.relative.find(
          (path) => existsSync(path) && !existsSync(join(workspace.box.host("repo"), path)),
        );
        if (stray) {
          const message = `The agent runs in a workspace, where ${stray} does not exist.`;
          throw new UserError("relative-agent", message, `Name it by its full path: ${shellWord(resolve(stray))}`);
        }

        await using connection = await connect(workspace, context, spec);
        const model = connection.api && { ...apiVariables(connection.api), REPOTRIAL_MODEL: spec.model?.id ?? "" };
        const mounts = [...programs.mounts, ...given.mounts];
        const output = { stdout: "", stderr: "" };
        const lines = new OutputLines((type, text) => {
          output[type] += text;
          emit({ type, text });
        });
        const trace = gitTrace(workspace.box);
        const exit = await connection
          .exec({
            // The line's own `~` and `$HOME` are the user's, as they were when it was typed. Its programs get an empty home.
            argv: ["/bin/sh", "-c", withUsersHome(line, programs.files)],
            stdin: brief.prompt,
            seconds: limits.seconds,
            variables: { ...trace.variables, ...givenVariables(given, context), ...model },
            path: programs.path,
            mounts,
            onOutput: lines.add,
          })
          .finally(() => lines.end());
        await trace.tell(emit);
        const warnings = await exposureWarnings(context, mounts);
        const ending = meter.verdict(endingOf(exit, secrets.hideInLog(output.stderr)));
        if (model && meter.troubles.answered === 0) {
          const problem = "The agent got no reply from its model through the gateway.";
          if (ending.how === "failed")
            throw new Fault("agent-not-started", `${problem} ${ending.detail}`, { log: exit.output });
          warnings.push(problem);
        }
        const others = meter.usage
          .map((usage) => usage.model)
          .filter((name) => spec.model && name !== modelName(spec.model));
        if (others.length > 0)
          warnings.push(`The agent called ${some(others)}, which is not the model that it was given.`);
        const hasStarted = exit.stopped || meter.troubles.answered > 0;
        const cause = hasStarted
          ? undefined
          : startFailureOf({ line, ...programs, box: workspace.box, code: exit.code, ...output });
        const startFailure =
          cause &&
          `The agent could not start: ${shortened(secrets.hideInLog(cause), 300)}. Give it what it needs with --mount or --env.`;
        return { ending, reply: output.stdout, warnings, startFailure };
      },
    };
  },
};

/** Spells out `~/` and `$HOME/` where they lead to one of the line's programs. */
function withUsersHome(line: string, programs: string[]): string {
  return programs
    .filter((file) => file.startsWith(`${homedir()}/`))
    .map((file) => file.slice(homedir().length))
    .reduce(
      (text, rest) =>
        ["~", "$HOME", `\${HOME}`].reduce((one, home) => one.replaceAll(home + rest, () => homedir() + rest), text),
      line,
    );
}
