import type { ModelMessage } from "ai";
import { z } from "zod";
import { type Fields, isFields } from "../common/json.ts";
import { Fault } from "../domain/errors.ts";
import { type ModelSpec, modelName } from "../domain/model.ts";
import type { Usage } from "../domain/usage.ts";
import type { Backend, Prompt, Reply } from "./backend.ts";
import type { Meter } from "./meter.ts";
import { readStructured } from "./read-structured.ts";
import { CallFailure, refusedBy } from "./relay/failure.ts";
import type { Replies } from "./reply-cache.ts";

const STRUCTURED_TRIES = 3;
/** Every provider takes a batch of this size. */
const EMBEDDING_BATCH = 96;
const Vector = z.array(z.number()).min(1);

export interface Question {
  system?: string | undefined;
  prompt: string;
}

export interface ModelParts {
  spec: ModelSpec;
  backend: Backend;
  meter: Meter;
  cache: Replies;
  /** The attempt or the vote. Each number gets replies of its own. */
  sample: number;
  /** Ask again even where a reply is cached. A string names a round of `--fresh`, whose own replies are reused. */
  fresh: boolean | string;
}

/** A model, as one job uses it. Good replies are cached; a failure is thrown, and never cached. */
export class Model {
  readonly spec: ModelSpec;
  private takesSchemas = true;

  constructor(private readonly parts: ModelParts) {
    this.spec = parts.spec;
  }

  /** One turn of a conversation. A refusal was paid for, so it is cached, and is then thrown. */
  async reply(prompt: Prompt): Promise<Reply> {
    const reply = await this.cached(["reply", prompt], () => this.parts.backend.complete(prompt));
    this.rejectRefusal(reply);
    return reply;
  }

  async text({ system, prompt }: Question): Promise<string> {
    return (await this.reply({ system, messages: [{ role: "user", content: prompt }] })).text;
  }

  /** A reply that fits `schema`, or else the fault `unreadable-reply` or `reply-refused`. The schema may have no defaults. */
  async structured<Value>(question: Question, schema: z.ZodType<Value>): Promise<Value> {
    const jsonSchema = jsonSchemaOf(schema);
    const key = ["structured", question, jsonSchema];
    const fits = (json: unknown) => schema.safeParse(json).success;
    return schema.parse(await this.cached(key, () => this.askUntilReadable(question, schema, jsonSchema), fits));
  }

  /** One vector for each text, in order. */
  async embed(texts: string[]): Promise<number[][]> {
    const { spec, cache, backend } = this.parts;
    const keyOf = (text: string) => ["embedding", spec.provider, spec.id, spec.endpoints, text];
    const vectors = new Map<string, unknown>();
    for (const text of new Set(texts)) {
      const cachedReply = await cache.get(keyOf(text));
      vectors.set(text, Vector.safeParse(cachedReply?.value).data);
    }
    const missing = [...vectors].flatMap(([text, vector]) => (vector ? [] : [text]));
    while (missing.length > 0) {
      const batch = missing.splice(0, EMBEDDING_BATCH);
      const { value } = await backend.embed(batch);
      if (value.length !== batch.length) {
        throw new Fault(
          "model-outage",
          `${modelName(spec)} sent ${value.length} embeddings for ${batch.length} texts.`,
        );
      }
      for (const [index, text] of batch.entries()) {
        vectors.set(text, value[index]);
        await cache.put(keyOf(text), { value: value[index], usage: [] });
      }
    }
    return texts.map((text) => vectors.get(text) as number[]);
  }

  private async cached<Value>(
    request: unknown,
    ask: () => Promise<{ value: Value; usage: Usage[] }>,
    isUsable: (value: unknown) => boolean = isFields,
  ): Promise<Value> {
    const { spec, cache, meter, sample, fresh } = this.parts;
    const key = [spec, sample, request];
    const found = await cache.get(key);
    const cachedReply = !fresh || found?.round === fresh ? found : undefined;
    if (cachedReply && isUsable(cachedReply.value)) {
      meter.replay(cachedReply.usage, cachedReply.seconds ?? 0);
      return cachedReply.value as Value;
    }
    const clock = () => performance.now() / 1000 - meter.waitedSeconds;
    const began = clock();
    const entry = await ask();
    const round = typeof fresh === "string" ? fresh : undefined;
    await cache.put(key, { ...entry, seconds: Math.max(0, clock() - began), round });
    return entry.value;
  }

  private async askUntilReadable({ system, prompt }: Question, schema: z.ZodType, jsonSchema: Fields) {
    // The schema is in the prompt too, since a server may silently ignore the parameter.
    const instruction = `Reply with one JSON value that fits this JSON Schema, and nothing else:\n${JSON.stringify(jsonSchema)}`;
    const messages: ModelMessage[] = [{ role: "user", content: `${prompt}\n\n${instruction}` }];
    const usage: Usage[] = [];
    for (let tries = 1; ; tries++) {
      const { value: reply, usage: callUsage } = await this.completeWith(jsonSchema, { system, messages });
      usage.push(...callUsage);
      this.rejectRefusal(reply);
      const read = reply.isCutOff
        ? { problem: "It ran past the limit on output." }
        : readStructured(reply.text, schema, prompt);
      if ("json" in read) return { value: read.json, usage };
      if (tries === STRUCTURED_TRIES) {
        const message = `${modelName(this.spec)} gave no usable reply in ${tries} tries. ${read.problem}`;
        throw new Fault("unreadable-reply", message, { log: reply.text, retry: false });
      }
      messages.push(
        { role: "assistant", content: reply.text || "(nothing)" },
        { role: "user", content: `That reply cannot be used. ${read.problem}\n\n${instruction}` },
      );
    }
  }

  private rejectRefusal({ refusal }: Reply): void {
    if (refusal !== undefined) throw refusedBy(modelName(this.spec), refusal);
  }

  private async completeWith(schema: Fields, prompt: Prompt) {
    const { backend } = this.parts;
    if (!this.takesSchemas) return backend.complete(prompt);
    try {
      return await backend.complete({ ...prompt, schema });
    } catch (error) {
      if (!(error instanceof CallFailure) || (error.why !== "request" && error.why !== "output")) throw error;
      this.takesSchemas = false;
      return backend.complete(prompt);
    }
  }
}

export function jsonSchemaOf(schema: z.ZodType): Fields {
  const { $schema: _dialect, ...json } = z.toJSONSchema(schema, {
    io: "input",
    override({ zodSchema, jsonSchema }) {
      if (["default", "prefault", "catch"].includes(zodSchema._zod.def.type)) {
        throw new TypeError("A model's reply may have no default: what it leaves out must be asked for again.");
      }
      if (jsonSchema.type === "object") jsonSchema.additionalProperties ??= false;
    },
  });
  return json;
}
