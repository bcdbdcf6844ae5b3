import type { ModelMessage, ToolResultPart } from "ai";
import type { Prompt, Reply } from "../../models/backend.ts";
import type { Model } from "../../models/model.ts";
import { CallFailure } from "../../models/relay/failure.ts";

/** Fewer than is usual, so that the guess errs on the safe side. */
const BYTES_PER_TOKEN = 3;
const DROPPED_OUTPUT = "(This output was dropped to make room.)";

/** The messages of a tool loop. When they outgrow the model's context, the oldest tool output goes first. */
export class Conversation {
  private readonly messages: ModelMessage[] = [];
  private readonly keptResults: ToolResultPart[] = [];
  /** The index of the first message that was changed after the model had read it. */
  private firstChanged = Number.POSITIVE_INFINITY;

  constructor(
    private readonly model: Model,
    private readonly fixedParts: Pick<Prompt, "system" | "tools">,
  ) {}

  addPrompt(text: string): void {
    this.messages.push({ role: "user", content: text });
  }

  addResults(results: { id: string; name: string; text: string }[]): void {
    const content = results.map(
      ({ id, name, text }): ToolResultPart => ({
        type: "tool-result",
        toolCallId: id,
        toolName: name,
        output: { type: "text", value: text },
      }),
    );
    this.messages.push({ role: "tool", content });
    this.keptResults.push(...content);
  }

  async ask(): Promise<Reply> {
    const { contextTokens = Number.POSITIVE_INFINITY, maxOutputTokens = 0 } = this.model.spec;
    const prompt = { ...this.fixedParts, messages: this.messages };
    const isTooLong = () =>
      Buffer.byteLength(JSON.stringify(prompt)) / BYTES_PER_TOKEN + maxOutputTokens > contextTokens;
    // The latest output is dropped only once the server itself says that it does not fit.
    while (this.keptResults.length > 1 && isTooLong()) this.dropOldResults();
    for (;;) {
      try {
        const reply = await this.model.reply(prompt);
        this.messages.push(...reply.messages);
        return reply;
      } catch (error) {
        if (!(error instanceof CallFailure)) throw error;
        if (error.why === "context" && this.keptResults.length > 0) this.dropOldResults();
        else if (error.why === "request" && this.firstChanged < this.messages.length) this.dropStaleReasoning();
        else throw error;
      }
    }
  }

  /**
   * Drops half of the results at a time, since each change to earlier messages invalidates the provider's prompt cache.
   */
  private dropOldResults(): void {
    const parts = this.keptResults.splice(0, Math.max(1, Math.floor(this.keptResults.length / 2)));
    for (const part of parts) part.output = { type: "text", value: DROPPED_OUTPUT };
    const index = this.messages.findIndex(
      ({ role, content }) => role === "tool" && parts.some((part) => content.includes(part)),
    );
    this.firstChanged = Math.min(this.firstChanged, index);
  }

  /**
   * Anthropic's newer models bind signed reasoning to all that came before it, and reject it once that has changed.
   * Other models want their reasoning back, so it is dropped only after a request was rejected.
   */
  private dropStaleReasoning(): void {
    const later = this.messages.splice(this.firstChanged);
    this.messages.push(...later.flatMap(withoutReasoning));
    this.firstChanged = Number.POSITIVE_INFINITY;
  }
}

/** OpenRouter's signed reasoning is in the options of the message itself. A message with nothing else is left out. */
function withoutReasoning(message: ModelMessage): ModelMessage[] {
  if (message.role !== "assistant" || typeof message.content === "string") return [message];
  const content = message.content.filter(({ type }) => type !== "reasoning");
  return content.length > 0 ? [{ role: "assistant", content }] : [];
}
