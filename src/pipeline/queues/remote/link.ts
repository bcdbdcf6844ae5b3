import { z } from "zod";

/** The most text in one letter. A long message is many letters, each a sign of life. */
const LETTER_SIZE = 2 ** 20;

/** Every version must be able to read this, if only to refuse the other. */
export const Letter = z.object({
  link: z.string(),
  from: z.string().regex(/^[\w-]+$/),
  /** The number of its first piece, among all that were sent on the link. */
  first: z.number().int().min(0),
  pieces: z.array(z.string()),
  /** How many of the other side's pieces have come. */
  heard: z.number().int().min(0),
  /** `again` asks for the pieces from `heard` on. `close` ends the link, and `leave` its sender too. */
  wish: z.enum(["again", "close", "leave"]).optional(),
});
export type Letter = z.infer<typeof Letter>;

/**
 * Messages that arrive once each and in order, over letters that may be lost, doubled or swapped. Each side keeps what
 * it sent until the other has it, so the queue server may lose all its data at any moment.
 */
export class Link {
  onMessage: (message: unknown) => void = () => {};
  /** Beats of this side since the other was last heard of. */
  silentBeats = 0;
  /** The pieces from number `confirmed` on. A line end closes a message. */
  private readonly outbox: string[] = [];
  private confirmed = 0;
  private sent = 0;
  private readonly early = new Map<number, string>();
  private heard = 0;
  private announced = 0;
  private overdue = 0;
  private partial = "";
  private wish: "again" | undefined;
  private isClosed = false;
  private isDue = false;
  private isPosting = false;

  constructor(
    private readonly heading: Pick<Letter, "link" | "from">,
    private readonly post: (letter: Letter) => Promise<void>,
  ) {}

  send(message: unknown): void {
    if (this.isClosed) return;
    const text = `${asciiJson(message)}\n`;
    for (let at = 0; at < text.length; at += LETTER_SIZE) this.outbox.push(text.slice(at, at + LETTER_SIZE));
    void this.flush();
  }

  receive({ first, pieces, heard, wish }: Letter): void {
    this.silentBeats = 0;
    this.confirmed += this.outbox.splice(0, Math.max(0, heard - this.confirmed)).length;
    this.sent = wish === "again" ? this.confirmed : Math.max(this.sent, this.confirmed);
    this.announced = Math.max(this.announced, first + pieces.length);
    for (const [index, piece] of pieces.entries())
      if (first + index >= this.heard) this.early.set(first + index, piece);
    for (let piece = this.early.get(this.heard); piece !== undefined; piece = this.early.get(this.heard)) {
      this.early.delete(this.heard++);
      this.partial += piece;
      if (!piece.endsWith("\n")) continue;
      const text = this.partial;
      this.partial = "";
      this.onMessage(JSON.parse(text));
    }
    void this.flush();
  }

  /** Sends a sign of life, and asks again for a piece that has been awaited since the last one. */
  beat(): void {
    if (this.overdue > this.heard) this.wish = "again";
    this.overdue = this.announced;
    this.isDue = true;
    void this.flush();
  }

  /** What has not arrived by now never will. */
  async close(wish: "close" | "leave"): Promise<void> {
    this.isClosed = true;
    await this.post({ ...this.heading, first: this.sent, pieces: [], heard: this.heard, wish });
  }

  private async flush(): Promise<void> {
    if (this.isPosting) return;
    this.isPosting = true;
    // Messages that are sent in one go share a letter.
    await undefined;
    while (!this.isClosed && (this.isDue || this.sent < this.confirmed + this.outbox.length)) {
      const letter = {
        ...this.heading,
        first: this.sent,
        pieces: this.takePieces(),
        heard: this.heard,
        wish: this.wish,
      };
      [this.isDue, this.wish] = [false, undefined];
      await this.post(letter);
    }
    this.isPosting = false;
  }

  private takePieces(): string[] {
    const start = this.sent - this.confirmed;
    let end = start;
    for (let size = 0; end < this.outbox.length && size < LETTER_SIZE; ) size += this.outbox[end++]?.length ?? 0;
    this.sent += end - start;
    return this.outbox.slice(start, end);
  }
}

/** It can be cut anywhere, and kept in a database of any encoding. */
function asciiJson(data: unknown): string {
  return JSON.stringify(data).replace(/[^ -~]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
