import { z } from "zod";
import type { ModelSpec } from "../../core/model.ts";
import type { AgentSpec } from "../../core/run.ts";
import type { Brief } from "../../core/task.ts";
import type { Reply } from "../../models/backend.ts";
import { jsonSchemaOf } from "../../models/model.ts";
import { FUNCTIONS } from "../../repository/code/search/chunks.ts";
import { search } from "../../repository/code/search/search.ts";
import type { AgentContext, AgentResult, Scaffold } from "../agent.ts";
import { connect } from "../hosting/connect.ts";
import { exposureWarnings, Given, givenVariables, specifyGiven } from "../hosting/given.ts";
import { denseOf, retrievalOf, specifyRetrieval } from "../searching.ts";
import { withinLimits } from "../within-limits.ts";
import { Conversation } from "./conversation.ts";
import { type Find, type Run, TOOLS, type ToolResult } from "./tools.ts";

/** Raised when the prompts or the tools change, so that attempts of two loops are never mixed. */
const VERSION = "2";

const SYSTEM =
  "You are a software engineer, working alone in a git repository. Use the tools to study the code before you change " +
  "or describe it, and check your work where you can. Call finish when you are done.";
const GO_ON = "Go on: call a tool, or call finish if you are done.";
const LONGEST_NOTES = 32_000;
const HITS = 8;

/** The constant scaffold: a model, six tools and a loop. */
export const loopScaffold: Scaffold & { needs?: undefined } = {
  name: "loop",
  models: { accepts: () => true },
  steps: 100,
  chunking: () => FUNCTIONS,
  specify: async (request) => ({
    version: VERSION,
    options: { ...(await specifyGiven(request)), ...specifyRetrieval(request.method) },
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
  const given = Given.parse(spec.options);
  const variables = givenVariables(given, context);
  await using connection = await connect(workspace, context, { hosts: spec.hosts });
  const run: Run = async (argv, { stdin = "", seconds = 60 } = {}) => {
    const stdout: Buffer[] = [];
    const onOutput = (stream: string, chunk: Buffer) => void (stream === "stdout" && stdout.push(chunk));
    // A little over the time left, so that it is the attempt that runs out of time.
    const limit = Math.min(seconds, secondsLeft() + 0.5);
    const exit = await connection.exec({ argv, stdin, seconds: limit, variables, mounts: given.mounts, onOutput });
    signal.throwIfAborted();
    return { ...exit, stdout: Buffer.concat(stdout) };
  };

  const find: Find = async (text) => {
    const [index, dense] = [await context.code(), await denseOf(retrievalOf(spec), context.embedder)];
    return { index, hits: await search(index, { text, limit: HITS, perFile: 2, dense }) };
  };

  const notes = (await run(["cat", "AGENTS.md"])).stdout.subarray(0, LONGEST_NOTES).toString();
  const conversation = new Conversation(await models.open(spec.model as ModelSpec, context), {
    system: notes ? `${SYSTEM}\n\nThe repository's AGENTS.md says:\n\n${notes}` : SYSTEM,
    tools: Object.fromEntries(
      Object.entries(TOOLS).map(([name, { description, input }]) => [
        name,
        { description, input: jsonSchemaOf(input) },
      ]),
    ),
  });
  const tell = (text: string) => {
    emit({ type: "prompt", text });
    conversation.tell(text);
  };
  const finished = (reply: string): AgentResult => ({
    ending: { how: "finished" },
    reply,
    warnings: exposureWarnings(context, given.mounts),
  });

  tell(`${instructions.inWorkspace}\n\n${brief.prompt}`);
  for (;;) {
    signal.throwIfAborted();
    const { text, reasoning, toolCalls, isCutOff } = await conversation.ask();
    if (reasoning) emit({ type: "reasoning", text: reasoning });
    if (text) emit({ type: "message", text });
    if (toolCalls.length === 0) {
      if (text.trim() && !isCutOff) return finished(text);
      tell(GO_ON);
      continue;
    }
    for (const call of toolCalls) emit({ type: "tool-call", ...call });
    const results = [];
    let answer: string | undefined;
    for (const call of toolCalls) {
      const result = await useTool(call, run, find);
      emit({ type: "tool-result", id: call.id, ...result });
      if (call.name === "finish" && !result.failed) answer = result.text || text;
      results.push({ ...call, text: secrets.hide(result.text) });
    }
    if (answer !== undefined) return finished(answer);
    conversation.addResults(results);
  }
}

async function useTool({ name, input }: Reply["toolCalls"][number], run: Run, find: Find): Promise<ToolResult> {
  const tool = Object.hasOwn(TOOLS, name) ? TOOLS[name] : undefined;
  if (!tool) return { text: `There is no such tool. Use one of: ${Object.keys(TOOLS).join(", ")}.`, failed: true };
  const parsed = tool.input.safeParse(input);
  return parsed.success
    ? tool.use(parsed.data, run, find)
    : { text: `The arguments are wrong.\n${z.prettifyError(parsed.error)}`, failed: true };
}
