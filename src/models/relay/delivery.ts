/** Where a reply goes. */
export interface Sink {
  /** It keeps the reply until the call ends, and `begin` empties it. So a call that broke can always be made again. */
  isBuffered?: boolean;
  begin(status: number, contentType: string): void;
  write(text: string): void;
}

export const EVENT_STREAM = "text/event-stream";

/** Hands one call's reply to its caller, over all the tries that the call takes. */
export class Delivery {
  /** The caller has been sent the start of a stream. */
  isOpen = false;
  private hasContent = false;
  private skipsOpening = false;

  constructor(private readonly sink: Sink) {}

  /** Whether the caller has seen a part of a reply. */
  get isBegun(): boolean {
    return this.isOpen && !this.sink.isBuffered;
  }

  /** Whether the caller has seen more than the events that open any stream. Until then, another try can continue it. */
  get isCommitted(): boolean {
    return this.isBegun && this.hasContent;
  }

  startTry(): void {
    this.isOpen = this.isBegun;
    this.skipsOpening = this.isOpen;
  }

  whole(status: number, json: string): void {
    this.sink.begin(status, "application/json");
    this.sink.write(json);
  }

  event(frame: string, { isOpening = false } = {}): void {
    if (isOpening && this.skipsOpening) return;
    if (!this.isOpen) this.sink.begin(200, EVENT_STREAM);
    this.isOpen = true;
    if (!isOpening) {
      this.hasContent = true;
      this.skipsOpening = false;
    }
    this.sink.write(frame);
  }

  keepAlive(): void {
    if (this.isBegun) this.sink.write(":\n\n");
  }
}

/** One server-sent event, as it is written. */
export function frameOf(data: string, name?: string): string {
  const head = name ? `event: ${name}\n` : "";
  return `${head}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
}
