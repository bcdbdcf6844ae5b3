import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { z } from "zod";
import { parseJson } from "../../../common/json.ts";
import { Fault } from "../../../domain/errors.ts";
import { ErrorData, errorFromData, errorToData } from "../remote/protocol.ts";

export type Handlers = Record<string, (given: never) => unknown>;

const Message = z.union([
  z.object({ call: z.string(), number: z.number().optional(), given: z.unknown().optional() }),
  z.object({ answers: z.number(), answer: z.unknown().optional(), error: ErrorData.optional() }),
]);
type Message = z.infer<typeof Message>;

/** One of two processes that call each other over a pair of pipes, in lines of JSON. Handlers start in the order of the calls. */
export class Peer<Theirs extends Handlers> {
  /** Resolves when the other side has gone. */
  readonly closed: Promise<void>;
  private handlers: Handlers = {};
  private readonly unanswered = new Map<number, { resolve(answer: unknown): void; reject(error: unknown): void }>();
  private count = 0;
  private isClosed = false;

  constructor(
    input: Readable,
    private readonly output: Writable,
    /** The error for a call that the other side will never answer. */
    private readonly lostError: () => Error = () => new Fault("connection-lost", "The other process has ended."),
  ) {
    output.on("error", () => {});
    const lines = createInterface({ input }).on("line", (line) => this.receive(line));
    this.closed = new Promise((resolve) => {
      lines.once("close", () => {
        this.isClosed = true;
        for (const { reject } of this.unanswered.values()) reject(this.lostError());
        resolve();
      });
    });
  }

  answerWith(handlers: Handlers): void {
    this.handlers = { ...this.handlers, ...handlers };
  }

  call<Name extends keyof Theirs & string>(
    name: Name,
    given: Parameters<Theirs[Name]>[0],
  ): Promise<Awaited<ReturnType<Theirs[Name]>>> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) return reject(this.lostError());
      const number = this.count++;
      this.unanswered.set(number, { resolve, reject });
      this.send({ call: name, number, given });
    });
  }

  /** A call that gets no answer. */
  tell<Name extends keyof Theirs & string>(name: Name, given: Parameters<Theirs[Name]>[0]): void {
    this.send({ call: name, given });
  }

  private send(message: Message): void {
    // A reader of lines may take these two characters for the end of one.
    const line = JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
    this.output.write(`${line}\n`);
  }

  private receive(line: string): void {
    // An engine may print a warning of its own.
    const message = Message.safeParse(parseJson(line)).data;
    if (!message) return;
    if ("call" in message) return void this.handle(message.call, message.given, message.number);
    const caller = this.unanswered.get(message.answers);
    this.unanswered.delete(message.answers);
    if (message.error) caller?.reject(errorFromData(message.error));
    else caller?.resolve(message.answer);
  }

  private async handle(name: string, given: unknown, number: number | undefined): Promise<void> {
    try {
      const handler = this.handlers[name];
      if (!handler) throw new Error(`There is no handler for the call "${name}".`);
      const answer = await handler(given as never);
      if (number !== undefined) this.send({ answers: number, answer });
    } catch (error) {
      if (number !== undefined) this.send({ answers: number, error: errorToData(error) });
    }
  }
}
