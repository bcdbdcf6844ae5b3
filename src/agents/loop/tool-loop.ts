import { z } from "zod";
import type { Ending } from "../../domain/attempt.ts";
import { SKILL_FILE, type Skill } from "../../domain/skills.ts";
import type { Emit } from "../../domain/transcript.ts";
import type { Reply } from "../../models/backend.ts";
import { jsonSchemaOf, type Model } from "../../models/model.ts";
import { Conversation } from "./conversation.ts";
import type { CodeSearch, LoopTool, RunCommand, ToolResult } from "./tools.ts";

const SYSTEM =
  "You are a software engineer, working alone in a git repository. Use the tools to study the code before you change " +
  "or describe it, and check your work where you can. Call finish when you are done.";
const GO_ON = "Go on: call a tool, or call finish if you are done.";
const LONGEST_NOTES = 32_000;
/** So many replies in a row with neither a tool call nor an answer end the work. */
const MOST_IDLE_REPLIES = 3;

export interface LoopParts {
  model: Model;
  /** The one named `finish` ends the work, unless it fails. */
  tools: Record<string, LoopTool>;
  skills?: Skill[];
  run: RunCommand;
  find: CodeSearch;
  emit: Emit;
  /** Takes secrets out of what the model is told. */
  hide?(text: string): string;
  signal?: AbortSignal;
  steps?: number;
}

/** Lets a model use tools until it is done, and gives its answer, which is empty if it did not come to one. */
export async function toolLoop(prompt: string, parts: LoopParts): Promise<{ ending: Ending; reply: string }> {
  const { model, tools, run, emit, hide = (text) => text, signal, steps = Number.POSITIVE_INFINITY } = parts;
  const { stdout } = await run(["cat", "AGENTS.md"]);
  const notes = stdout.subarray(0, LONGEST_NOTES).toString();
  const conversation = new Conversation(model, {
    system: systemPrompt(notes, parts.skills ?? []),
    tools: Object.fromEntries(
      Object.entries(tools).map(([name, { description, input }]) => [
        name,
        { description, input: jsonSchemaOf(input) },
      ]),
    ),
  });
  const sendPrompt = (text: string) => {
    emit({ type: "prompt", text });
    conversation.addPrompt(text);
  };

  sendPrompt(prompt);
  let idleReplies = 0;
  for (let step = 0; step < steps; step++) {
    signal?.throwIfAborted();
    const { text, reasoning, toolCalls, isCutOff } = await conversation.ask();
    if (reasoning) emit({ type: "reasoning", text: reasoning });
    if (text) emit({ type: "message", text });
    if (toolCalls.length === 0) {
      if (text.trim() && !isCutOff) return { ending: { how: "finished" }, reply: text };
      idleReplies++;
      if (idleReplies === MOST_IDLE_REPLIES) return { ending: idleEnding(isCutOff), reply: "" };
      sendPrompt(GO_ON);
      continue;
    }
    idleReplies = 0;
    for (const call of toolCalls) emit({ type: "tool-call", ...call });
    const results = [];
    let answer: string | undefined;
    for (const call of toolCalls) {
      const result = await useTool(call, parts);
      emit({ type: "tool-result", id: call.id, ...result });
      if (call.name === "finish" && !result.failed) answer = result.text || text;
      results.push({ ...call, text: hide(result.text) });
    }
    if (answer !== undefined) return { ending: { how: "finished" }, reply: answer };
    conversation.addResults(results);
  }
  return { ending: { how: "step-limit" }, reply: "" };
}

function systemPrompt(notes: string, skills: Skill[]): string {
  const listed = skills.map(({ folder, description }) => `- ${folder}/${SKILL_FILE}: ${description}`);
  const sections = [
    SYSTEM,
    notes && `The repository's AGENTS.md says:\n\n${notes}`,
    skills.length > 0 &&
      `You have these skills. Where one fits the work, read its file first and follow it.\n\n${listed.join("\n")}`,
  ];
  return sections.filter(Boolean).join("\n\n");
}

function idleEnding(isCutOff: boolean): Ending {
  const detail = `The model gave ${MOST_IDLE_REPLIES} replies in a row that were empty or ran past its limit on output.`;
  return { how: isCutOff ? "output-limit" : "failed", detail };
}

async function useTool(
  { name, input }: Reply["toolCalls"][number],
  { tools, run, find }: LoopParts,
): Promise<ToolResult> {
  const tool = Object.hasOwn(tools, name) ? tools[name] : undefined;
  if (!tool) return { text: `There is no such tool. Use one of: ${Object.keys(tools).join(", ")}.`, failed: true };
  const parsed = tool.input.safeParse(input);
  return parsed.success
    ? tool.use(parsed.data, run, find)
    : { text: `The arguments are wrong.\n${z.prettifyError(parsed.error)}`, failed: true };
}
