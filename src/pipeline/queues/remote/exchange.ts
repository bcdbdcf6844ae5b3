import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Progress } from "../../../core/progress.ts";
import { atMost } from "../../../core/waiting.ts";
import type { QueueAddress } from "./address.ts";
import { connect, type QueueServer } from "./connect.ts";
import { Letter, Link } from "./link.ts";
import { Mailbox } from "./mailbox.ts";

const BEAT_MS = 1000;
/** Beats without a word from the server, before the user is told. */
const OUTAGE_BEATS = 5;
/** The server is waited for so many times as long as a peer is. */
const OUTAGE_PATIENCE = 20;

/** The other end of a link. */
export interface Peer {
  link: Link;
  address: string;
  silenceSeconds: number;
  /** Called once, when either side has closed the link or the other has fallen silent. */
  onEnd(why: string): void;
}

export interface ExchangeOptions {
  queue: QueueAddress;
  silenceSeconds: number;
  progress: Progress;
  /** For a worker, which enlists and takes the links that coordinators open. */
  accept?: (peer: Peer) => void;
  /** For a coordinator: the workers that are listed, at each beat. */
  onWorkers?: (addresses: string[]) => void;
  /** For a coordinator: the server has been away for too long. */
  onOutage?: (message: string) => void;
}

/** One process's links. Silence is counted in letters to itself, so that an outage of the server counts against nobody. */
export class Exchange implements AsyncDisposable {
  private readonly mailbox: Mailbox;
  private readonly peers = new Map<string, Peer>();
  private readonly ended = new Set<string>();
  private readonly timer: NodeJS.Timeout;
  private unansweredBeats = 0;
  private isCalling = false;
  private isLeaving = false;

  private constructor(
    server: QueueServer,
    private readonly options: ExchangeOptions,
  ) {
    const address = `${hostname().replace(/\W/g, "_").slice(0, 40)}-${process.pid}-${randomUUID().slice(0, 8)}`;
    this.mailbox = new Mailbox(server, address, (letter) => this.take(letter));
    this.timer = setInterval(() => void this.beat(), BEAT_MS);
  }

  static async open(options: ExchangeOptions): Promise<Exchange> {
    const exchange = new Exchange(await connect(options.queue), options);
    await exchange.call();
    return exchange;
  }

  get address(): string {
    return this.mailbox.address;
  }

  linkTo(address: string, id: string = randomUUID()): Peer {
    const link = new Link({ link: id, from: this.address }, (letter) => this.mailbox.post(address, letter));
    const peer = { link, address, silenceSeconds: this.options.silenceSeconds, onEnd: () => {} };
    this.peers.set(id, peer);
    return peer;
  }

  /** From now on no link is taken, and no worker is found. */
  withdraw(): void {
    this.isLeaving = true;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.withdraw();
    clearInterval(this.timer);
    await atMost(BEAT_MS, Promise.all([...this.peers.keys()].map((id) => this.end(id, "stays"))));
    await this.mailbox[Symbol.asyncDispose]();
  }

  private async beat(): Promise<void> {
    const { progress, queue, onOutage, silenceSeconds } = this.options;
    for (const { link } of this.peers.values()) link.beat();
    if (++this.unansweredBeats === OUTAGE_BEATS)
      progress({ type: "note", text: `The queue at ${queue.shown} does not answer. Waiting for it.` });
    const seconds = this.unansweredBeats;
    if (seconds >= OUTAGE_PATIENCE * silenceSeconds)
      onOutage?.(`The queue at ${queue.shown} has not answered for ${seconds} s.`);
    for (const [id, peer] of this.peers)
      if (seconds >= OUTAGE_PATIENCE * peer.silenceSeconds) void this.end(id, "silent");
    await this.call();
  }

  private async call(): Promise<void> {
    if (this.isCalling) return;
    this.isCalling = true;
    const { mailbox, options } = this;
    await mailbox.post(this.address, { isEcho: true });
    if (options.accept && !this.isLeaving) await mailbox.enlist();
    const workers = options.onWorkers && (await mailbox.workers());
    if (workers && !this.isLeaving) options.onWorkers?.(workers);
    this.isCalling = false;
  }

  private take(data: unknown): void {
    const { data: letter } = Letter.safeParse(data);
    if (!letter) {
      this.onEcho();
      return;
    }
    const { accept } = this.options;
    if (accept && !this.isLeaving && !this.peers.has(letter.link) && !this.ended.has(letter.link))
      accept(this.linkTo(letter.from, letter.link));
    if (letter.wish === "close" || letter.wish === "leave")
      void this.end(letter.link, letter.wish === "leave" ? "gone" : "stays");
    else if (this.ended.has(letter.link)) void this.refuse(letter);
    else this.peers.get(letter.link)?.link.receive(letter);
  }

  /** Its sender was taken for gone, and has to learn that. */
  private async refuse({ link, from }: Letter): Promise<void> {
    await this.mailbox.post(from, { link, from: this.address, first: 0, pieces: [], heard: 0, wish: "close" });
  }

  private onEcho(): void {
    const { progress } = this.options;
    if (this.unansweredBeats >= OUTAGE_BEATS) progress({ type: "note", text: "The queue answers again." });
    this.unansweredBeats = 0;
    for (const [id, { link, silenceSeconds }] of this.peers)
      if (++link.silentBeats > silenceSeconds) void this.end(id, "silent");
  }

  private async end(id: string, how: Parameters<Mailbox["forget"]>[1]): Promise<void> {
    const peer = this.peers.get(id);
    if (!peer) return;
    this.peers.delete(id);
    this.ended.add(id);
    const closed = peer.link.close(this.isLeaving && how === "stays" ? "leave" : "close");
    peer.onEnd(how === "silent" ? "has fallen silent" : "has left");
    await closed;
    await this.mailbox.forget(peer.address, how);
  }
}
