import type { ModelMessage } from "ai";
import PQueue from "p-queue";
import { z } from "zod";
import { hashData } from "../common/hash.ts";
import { Fault } from "../domain/errors.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Shell } from "../execution/workspace/shell.ts";
import type { Backend, Prompt, Reply } from "../models/backend.ts";
import { LimitReached } from "../models/meter.ts";
import type { Models, ModelUse } from "../models/models.ts";
import { noEmbeddings } from "../models/parse-model.ts";
import { readStructured } from "../models/read-structured.ts";
import { usesLogin } from "./hosting/choose-login.ts";
import { findInstallation } from "./hosting/installation.ts";
import { runProgram } from "./hosting/run-program.ts";
import type { Program } from "./programs/program.ts";

const SECONDS_PER_CALL = 1800;
const PLAIN_SYSTEM = "Answer the request. You have no tools and no files.";
const ToolCall = z.object({ tool: z.string(), input: z.unknown() });

/** The vendor's model that a program uses when the program is named as a model. */
export function vendorModel({ vendor = "" }: Program, spec: ModelSpec): ModelSpec {
  return { ...spec, provider: vendor };
}

/** An agent program as a model: started for each call with its tools off, in an empty box. */
export function programBackend(
  program: Program,
  spec: ModelSpec,
  context: ModelUse & { models: Models },
  openShell: (signal: AbortSignal) => Promise<Shell>,
): Backend {
  // Calls are made one at a time, so that all usage which the meter counts during a call belongs to that call.
  const queue = new PQueue({ concurrency: 1 });
  return { embed: () => Promise.reject(noEmbeddings(spec)), complete: (prompt) => queue.add(() => complete(prompt)) };

  async function complete(prompt: Prompt) {
    const model = vendorModel(program, spec);
    const installation = await findInstallation(program);
    await using shell = await openShell(context.signal);
    const { meter } = context;
    const mark = meter.mark();
    const { ending, reply } = await runProgram(
      {
        program,
        installation,
        shell,
        model,
        args: [],
        hosts: [],
        mounts: [],
        variables: {},
        login: usesLogin(program, model) ? program.login : undefined,
        prompt: flatten(prompt),
        asModel: { system: systemOf(prompt) },
        seconds: SECONDS_PER_CALL,
        emit: (event) => event.type === "note" && meter.emit(event),
      },
      context,
    );
    if (/^(step|cost|context)-limit$/.test(ending.how)) throw new LimitReached(ending);
    if (ending.how === "refused")
      return { value: { ...replyOf("", prompt), refusal: ending.detail ?? "" }, usage: mark.usageSince() };
    if (ending.how !== "finished") throw new Fault("model-outage", `${program.name} gave no reply. ${ending.detail}`);
    return { value: replyOf(reply, prompt), usage: mark.usageSince() };
  }
}

/** The program's own tools are off, and it takes no others, so a caller's tools are offered in words. */
function systemOf({ system = PLAIN_SYSTEM, tools = {} }: Prompt): string {
  if (Object.keys(tools).length === 0) return system;
  const form = 'To use a tool, reply with one JSON object and nothing else: {"tool": NAME, "input": ARGUMENTS}.';
  return `${system}\n\n${form} The tools, with the JSON Schema of their arguments:\n${JSON.stringify(tools)}`;
}

/** A program takes one text, so a conversation goes as JSON, in which no message can pose as another. */
function flatten({ messages }: Prompt): string {
  const [first] = messages;
  if (messages.length === 1 && typeof first?.content === "string") return first.content;
  const lines = messages.map((message) => JSON.stringify(message));
  return `This is the conversation so far, one message a line. You are the assistant: write its next reply.\n\n${lines.join("\n")}`;
}

function replyOf(text: string, { tools, messages }: Prompt): Reply {
  const toolCall = tools && readStructured(text, ToolCall);
  const message: ModelMessage = { role: "assistant", content: text };
  const plain = { text, reasoning: "", toolCalls: [], isCutOff: false, messages: [message] };
  if (!toolCall || !("value" in toolCall)) return plain;
  const id = `call-${hashData(messages).slice(0, 8)}`;
  return { ...plain, text: "", toolCalls: [{ id, name: toolCall.value.tool, input: toolCall.value.input }] };
}
