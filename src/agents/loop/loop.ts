import type { ModelSpec } from "../../domain/model.ts";
import type { AgentSpec } from "../../domain/run.ts";
import { skillsIn } from "../../domain/skills.ts";
import type { Brief } from "../../domain/task.ts";
import { runIn } from "../../execution/workspace/shell.ts";
import { FUNCTIONS } from "../../repository/code/search/chunks.ts";
import type { AgentContext, AgentResult, Scaffold } from "../agent.ts";
import { connect } from "../hosting/connect.ts";
import { exposureWarnings, HostInputs, hostInputVariables, specifyHostInputs } from "../hosting/host-inputs.ts";
import { denseOf, retrievalOf, specifyRetrieval } from "../searching.ts";
import { withinLimits } from "../within-limits.ts";
import { toolLoop } from "./tool-loop.ts";
import { findIn, type RunCommand, TOOLS } from "./tools.ts";

/** Raised when the prompts or the tools change, so that attempts of two loops are never mixed. */
const VERSION = "2";

/** The built-in scaffold, which is the same for every model: six tools and a loop. */
export const loopScaffold: Scaffold & { needs?: undefined } = {
  name: "loop",
  models: { accepts: () => true },
  steps: 100,
  skillFolder: ".agents/skills",
  chunking: () => FUNCTIONS,
  specify: async (request) => ({
    version: VERSION,
    options: {
      ...(await specifyHostInputs(request)),
      ...specifyRetrieval(request.method),
      ...(request.skills.length > 0 && { loadsSkills: true }),
    },
  }),
  create: (spec) => ({
    run: (brief, context) =>
      withinLimits(context, (signal, secondsLeft) => loop(spec, brief, { ...context, signal }, secondsLeft)),
  }),
};

async function loop(
  spec: AgentSpec,
  brief: Brief,
  context: AgentContext,
  secondsLeft: () => number,
): Promise<AgentResult> {
  const { workspace, models, instructions, emit, signal, secrets } = context;
  const inputs = HostInputs.parse(spec.options);
  const variables = hostInputVariables(inputs, context);
  await using connection = await connect(workspace, context, { hosts: spec.hosts });
  const run: RunCommand = async (argv, { stdin = "", seconds = 60 } = {}) => {
    // The limit is a little over the time left, so that the attempt times out before the command does.
    const limit = Math.min(seconds, secondsLeft() + 0.5);
    const exit = await runIn(connection, { argv, stdin, seconds: limit, variables, mounts: inputs.mounts });
    signal.throwIfAborted();
    return exit;
  };

  const result = await toolLoop(`${instructions.inWorkspace}\n\n${brief.prompt}`, {
    tools: TOOLS,
    skills: skillsIn(spec.files),
    run,
    emit,
    signal,
    model: await models.open(spec.model as ModelSpec, context),
    find: async (text) => findIn(await context.code(), text, await denseOf(retrievalOf(spec), context.embedder)),
    hide: (text) => secrets.hide(text),
  });
  return { ...result, warnings: await exposureWarnings(context, inputs.mounts) };
}
