import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { shellWord } from "../common/shell-word.ts";
import { listSome, shortened } from "../common/words.ts";
import { Fault, UserError } from "../domain/errors.ts";
import { type ModelSpec, modelName } from "../domain/model.ts";
import type { Usage } from "../domain/usage.ts";
import type { Scaffold } from "./agent.ts";
import { ownProgramsOf, programsOf } from "./hosting/command-programs.ts";
import { apiVariables, connect } from "./hosting/connect.ts";
import { endingOf } from "./hosting/ending-of.ts";
import { gitTrace } from "./hosting/git-trace.ts";
import {
  exposureWarnings,
  HostInputs,
  hostInputsFootprint,
  hostInputVariables,
  hostNeedsOf,
  specifyHostInputs,
} from "./hosting/host-inputs.ts";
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
    return { options: { line, ...(await specifyHostInputs(request, { line })) } };
  },

  footprint({ options }) {
    const inputs = Options.parse(options);
    return hostInputsFootprint(inputs, ownProgramsOf(inputs.line));
  },

  hostNeeds({ options }) {
    const inputs = Options.parse(options);
    return hostNeedsOf(inputs, inputs.line);
  },

  create(spec) {
    const { line, ...inputs } = Options.parse(spec.options);
    return {
      async run(brief, context) {
        const { workspace, limits, emit, meter, secrets } = context;
        const programs = programsOf(line);
        requireInWorkspace(programs.relative, workspace.box.host("repo"));

        await using connection = await connect(workspace, context, spec);
        const modelVariables = connection.api && {
          ...apiVariables(connection.api),
          REPOTRIAL_MODEL: spec.model?.id ?? "",
        };
        const mounts = [...programs.mounts, ...inputs.mounts];
        const output = { stdout: "", stderr: "" };
        const lines = new OutputLines((type, text) => {
          output[type] += text;
          emit({ type, text });
        });
        const trace = gitTrace(workspace.box);
        const exit = await connection
          .exec({
            // `~` and `$HOME` in the line mean the user's home. The programs that it starts get an empty one.
            argv: ["/bin/sh", "-c", withUsersHome(line, programs.files)],
            stdin: brief.prompt,
            seconds: limits.seconds,
            variables: { ...trace.variables, ...hostInputVariables(inputs, context), ...modelVariables },
            path: programs.path,
            mounts,
            onOutput: lines.add,
          })
          .finally(() => lines.end());
        await trace.emitLookups(emit);

        const warnings = await exposureWarnings(context, mounts);
        const ending = meter.verdict(endingOf(exit, secrets.hideInLog(output.stderr)));
        const wasAnswered = meter.callLog.answered > 0;
        if (connection.api && !wasAnswered) {
          const problem = "The agent got no reply from its model through the gateway.";
          if (ending.how === "failed")
            throw new Fault("agent-not-started", `${problem} ${ending.detail}`, { log: exit.output });
          warnings.push(problem);
        }
        warnings.push(...otherModelWarnings(spec.model, meter.usage));
        const hasStarted = exit.stopped || wasAnswered;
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

/** Throws if a script's relative path leads to a file from the current folder, but not from the checkout. */
function requireInWorkspace(scripts: string[], checkout: string): void {
  const missing = scripts.find((path) => existsSync(path) && !existsSync(join(checkout, path)));
  if (!missing) return;
  const message = `The agent runs in a workspace, where ${missing} does not exist.`;
  throw new UserError("relative-agent", message, `Name it by its full path: ${shellWord(resolve(missing))}`);
}

function otherModelWarnings(model: ModelSpec | undefined, usages: Usage[]): string[] {
  if (!model) return [];
  const others = usages.map((usage) => usage.model).filter((name) => name !== modelName(model));
  return others.length > 0 ? [`The agent called ${listSome(others)}, which is not the model that it was given.`] : [];
}

/** Expands `~/` and `$HOME/` where they lead to one of the line's programs. */
function withUsersHome(line: string, programs: string[]): string {
  let expanded = line;
  for (const file of programs) {
    if (!file.startsWith(`${homedir()}/`)) continue;
    const belowHome = file.slice(homedir().length);
    for (const home of ["~", "$HOME", `\${HOME}`]) expanded = expanded.replaceAll(home + belowHome, () => file);
  }
  return expanded;
}
