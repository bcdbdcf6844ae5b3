import { z } from "zod";
import { asFault, Fault, UserError } from "../../../core/errors.ts";
import type { Link } from "./link.ts";

/** The calls that one side answers. One without an answer is only told. */
export type Service = Record<string, { given: z.ZodType; answer?: z.ZodType }>;

type Given<Call extends Service[string]> = z.infer<Call["given"]>;
type Answer<Call> = Call extends { answer: z.ZodType } ? z.infer<Call["answer"]> : unknown;
export type Handlers<Ours extends Service> = {
  [Name in keyof Ours]: (given: Given<Ours[Name]>) => Answer<Ours[Name]> | Promise<Answer<Ours[Name]>>;
};

const Failure = z.object({
  isUsers: z.boolean(),
  code: z.string(),
  message: z.string(),
  next: z.string().optional(),
  log: z.string().default(""),
  fatal: z.boolean().default(false),
  retry: z.boolean().default(true),
  resumeAt: z.number().optional(),
});

const Message = z.union([
  z.object({ call: z.string(), id: z.number().optional(), given: z.unknown().optional() }),
  z.object({ id: z.number(), answer: z.unknown().optional(), failure: Failure.optional() }),
]);

/** What a call ends with once its link has. */
export const LINK_LOST = "link-lost";

/** Calls both ways over a link, checked against their schemas. Handlers start in the order of the calls. */
export class Calls<Theirs extends Service, Ours extends Service = Service> {
  private readonly open = new Map<number, { resolve(answer: unknown): void; reject(error: unknown): void }>();
  private count = 0;
  private lost: Fault | undefined;

  constructor(
    private readonly link: Link,
    private readonly services: { theirs: Theirs; ours: Ours },
    private readonly handlers: Handlers<Ours>,
    /** Takes whatever a handler throws, beside the caller. */
    private readonly onFailure: (error: Fault | UserError, isTold: boolean) => void = () => {},
  ) {
    link.onMessage = (message) => void this.take(message);
  }

  async ask<Name extends keyof Theirs & string>(call: Name, given: Given<Theirs[Name]>): Promise<Answer<Theirs[Name]>> {
    if (this.lost) throw this.lost;
    const id = this.count++;
    const answer = new Promise((resolve, reject) => this.open.set(id, { resolve, reject }));
    this.link.send({ call, id, given });
    return (this.services.theirs[call]?.answer ?? z.unknown()).parse(await answer) as Answer<Theirs[Name]>;
  }

  tell<Name extends keyof Theirs & string>(call: Name, given: Given<Theirs[Name]>): void {
    this.link.send({ call, given });
  }

  end(message: string): void {
    this.lost = new Fault(LINK_LOST, message);
    for (const { reject } of this.open.values()) reject(this.lost);
    this.open.clear();
  }

  private async take(data: unknown): Promise<void> {
    const { data: message } = Message.safeParse(data);
    if (!message || this.lost) return;
    if (!("call" in message)) {
      const { id, answer, failure } = message;
      if (failure) this.open.get(id)?.reject(errorOf(failure));
      else this.open.get(id)?.resolve(answer);
      this.open.delete(id);
      return;
    }
    const { call, id, given } = message;
    try {
      const [shape, handler] = [this.services.ours[call], this.handlers[call]];
      if (!shape?.given || !handler) throw new Error(`There is no call "${call}".`);
      const answer = await handler(shape.given.parse(given) as never);
      if (id !== undefined) this.link.send({ id, answer });
    } catch (thrown) {
      const error = asFault(thrown);
      this.onFailure(error, id === undefined);
      const failure = { ...error, message: error.message, isUsers: error instanceof UserError };
      if (id !== undefined) this.link.send({ id, failure });
    }
  }
}

function errorOf({ isUsers, code, message, ...details }: z.infer<typeof Failure>): Error {
  return isUsers ? new UserError(code, message, details.next ?? "") : new Fault(code, message, details);
}
